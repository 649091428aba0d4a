import { setTimeout as sleep } from "node:timers/promises";
import type { Provider } from "../../../protocol/config/provider.ts";
import type { Notice } from "../../../protocol/methods/update.ts";
import type { Backoff } from "../../../system/backoff.ts";
import { backoffMs } from "../../../system/backoff.ts";
import { ModelFailure } from "../../conversation/failure.ts";
import type { Delta } from "../../conversation/message.ts";
import type { Session } from "../../conversation/session.ts";
import type { Usage } from "../../conversation/usage.ts";
import { estimateTokens } from "../../conversation/usage.ts";
import type { ChatAnswer, ChatRequest, Prepared } from "../../models/model.ts";
import type { Admission } from "../admission.ts";
import { type Admitted, type RunningTurn, workOf } from "../work.ts";
import { exclusionsDigest, type OutboundFilter, textsOf } from "./filter.ts";
import type { Meter } from "./meter.ts";
import type { Upstreams } from "./upstream.ts";

export type { ChatAnswer, ChatRequest };

const MAX_RETRIES = 2;
const MAX_ASKED_RETRIES = 5;
const RETRY: Backoff = { firstMs: 500, jitter: [0.75, 1] };
/** Prose and code run at 3 to 5 bytes a token. At twice that, the server has not read it all. */
const CUT_BYTES_PER_TOKEN = 8;
const SMALLEST_CONTEXT = 500;
/** This is Ollama's default on a machine with less than 24 GiB of video memory. */
const OLLAMA_CONTEXT = 4096;

export interface ChatListener {
  delta(delta: Delta): void | Promise<void>;
  notice(notice: Notice): void;
  /** This is called for every attempt that cost something, whether or not it finished. */
  spent(usage: Usage, usd: number): void;
}

export interface GovernedChatDependencies {
  readonly admission: Admission;
  readonly upstreams: Upstreams;
  readonly filter: OutboundFilter;
  readonly meter: Meter;
}

/**
 * This is the one way from a turn to a model. Every attempt crosses the gates, since the policy may change during a
 * wait.
 */
export class GovernedChat {
  readonly #deps: GovernedChatDependencies;
  /** This holds the turn in which each session was last warned of a cut prompt, since once in a turn is enough. */
  readonly #warnedIn = new WeakMap<Session, string>();

  constructor(deps: GovernedChatDependencies) {
    this.#deps = deps;
  }

  /** Throws `Refused`, `ModelFailure`, or anything at all once `signal` has aborted. */
  async call(
    turn: RunningTurn,
    request: ChatRequest,
    listener: ChatListener,
    signal: AbortSignal,
  ): Promise<ChatAnswer> {
    const { upstreams } = this.#deps;
    const health = upstreams.health(turn.provider);
    for (let retries = 0; ; ) {
      for (let held = health.heldForMs(); held > 0; held = health.heldForMs()) {
        listener.notice({
          severity: "info",
          text: `The provider asked for a pause; waiting ${Math.ceil(held / 1000)} s.`,
        });
        await sleep(held + 1, undefined, { signal });
      }
      const work = await this.#admitWhenIndexed(turn, listener, signal);
      try {
        return await this.#attempt(work, request, listener, signal);
      } catch (error) {
        if (!(error instanceof ModelFailure)) throw error;
        const { adapted, retryable, usage, silent, retryAfterMs } = error.details;
        if (adapted) continue;
        // An answer that had begun is never asked for again: the user has seen part of it, and it was paid for.
        if (!retryable || (usage && !silent)) throw error;
        const asked = retryAfterMs !== undefined;
        if (retries >= (asked ? MAX_ASKED_RETRIES : MAX_RETRIES)) throw error;
        if (!asked) await sleep(backoffMs(RETRY, retries), undefined, { signal });
        retries++;
      }
    }
  }

  /** The policy may change during the wait for its index, so the gates are asked after it. */
  async #admitWhenIndexed(
    turn: RunningTurn,
    listener: ChatListener,
    signal: AbortSignal,
  ): Promise<Admitted<RunningTurn>> {
    const { admission, filter } = this.#deps;
    for (;;) {
      const scope = workOf(turn);
      await filter.copies.ready(scope, signal, (text) => listener.notice({ severity: "info", text }));
      const work = await admission.admit(turn, signal);
      if (work.policy === scope.policy) return work;
    }
  }

  async #attempt(
    work: Admitted<RunningTurn>,
    request: ChatRequest,
    listener: ChatListener,
    signal: AbortSignal,
  ): Promise<ChatAnswer> {
    const { upstreams, filter, meter } = this.#deps;
    const outgoing = filter.chat(work, request);
    const filtered = { ...outgoing, policy: exclusionsDigest(work.policy, outgoing), generation: request.generation };
    for (const text of await filter.copies.report(work, textsOf(filtered)))
      listener.notice({ severity: "warning", text });
    let streamed = 0;
    const prepared = upstreams.for(work).chat(work, filtered, (delta) => {
      streamed += Buffer.byteLength(delta.text);
      return listener.delta(delta);
    });
    checkFits(work.provider, prepared);
    const answer = await meter.send({
      work,
      prepared,
      signal,
      streamed: () => streamed,
      onSpent: listener.spent,
    });
    const warning = cutWarning(work.provider, prepared, answer.usage);
    if (warning && this.#warnedIn.get(work.session) !== work.turnId) {
      this.#warnedIn.set(work.session, work.turnId);
      listener.notice({ severity: "warning", text: warning });
    }
    return answer;
  }
}

/** Some servers answer an overlong prompt by silently cutting it, so it is counted before it is sent. */
function checkFits(provider: Provider, { bytes }: Prepared<ChatAnswer>): void {
  const tokens = estimateTokens(bytes, "likely");
  if (provider.type === "builtin" || tokens <= provider.contextTokens) return;
  throw new ModelFailure(
    `The conversation is about ${tokens} tokens, and context_tokens for the provider "${provider.name}" is ` +
      `${provider.contextTokens}. Send less, open a new session, or raise context_tokens if the model takes more.`,
    { retryable: false, flaw: "context" },
  );
}

function seemsCut({ type }: Provider, bytes: number, read: number): boolean {
  if (read * CUT_BYTES_PER_TOKEN <= bytes) return true;
  if (type === "openai" || type === "anthropic" || read > OLLAMA_CONTEXT) return false;
  // Ollama cuts a long message at exactly its context's size, and drops older messages whole, which leaves less.
  const margin = read >= OLLAMA_CONTEXT - 8 ? 1 : 1.25;
  return estimateTokens(bytes, "likely") > margin * OLLAMA_CONTEXT;
}

function cutWarning(provider: Provider, { bytes }: Prepared<ChatAnswer>, usage: Usage): string | undefined {
  if (usage.estimated || usage.input < SMALLEST_CONTEXT || !seemsCut(provider, bytes, usage.input)) return undefined;
  return (
    `The server seems to cut prompts: it read ${usage.input} tokens of about ${estimateTokens(bytes, "likely")}. ` +
    "Raise its context size (OLLAMA_CONTEXT_LENGTH or num_ctx for Ollama, --ctx-size for llama-server), " +
    `and set context_tokens for the provider "${provider.name}" to match.`
  );
}
