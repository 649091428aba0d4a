import type { Config } from "../../protocol/config/load.ts";
import type { Provider } from "../../protocol/config/provider.ts";
import type { CompleteParams, CompleteResult, Outcome } from "../../protocol/methods/completion.ts";
import type { CompletionStatus } from "../../protocol/methods/status.ts";
import type { ProviderChoice } from "../../protocol/policy/scopes/provider.ts";
import type { Cancellation } from "../../protocol/rpc/cancellation.ts";
import { withoutPlaceholders } from "../../protocol/secrets/redact.ts";
import { lineEnd } from "../../system/cursor-window.ts";
import { type Log, logBug } from "../../system/log.ts";
import { Refused } from "../admission/admission.ts";
import { type GovernedFillIn, StillIndexing } from "../admission/model/fill-in.ts";
import { ModelFailure } from "../conversation/failure.ts";
import type { Session } from "../conversation/session.ts";
import { CompletionCache } from "./cache.ts";
import { cleanCompletion } from "./clean/index.ts";
import { type Eviction, Pool } from "./pool.ts";

type Ending = CompleteResult["_meta"]["garrison"] & { readonly text?: string };

/** This is what a request has learnt on its way, which its result gives whatever the outcome. */
interface Findings {
  withheld?: readonly string[];
  choice?: ProviderChoice;
}

export interface CompletionsDependencies {
  readonly otherProviders: readonly Provider[];
  readonly settings: Config["completion"];
  readonly fillIn: GovernedFillIn;
  readonly log: Log;
}

/** Takes each completion from the pool, through the gates and the cache, to an outcome. It never fails. */
export class Completions {
  readonly #deps: CompletionsDependencies;
  readonly #pool: Pool;
  readonly #cache = new CompletionCache();
  readonly #providerNotices = new WeakMap<Session, string>();
  readonly #running = new Set<Promise<Ending>>();
  readonly #counts: Record<Outcome, number> = {
    served: 0,
    cached: 0,
    empty: 0,
    refused: 0,
    dropped: 0,
    timed_out: 0,
    cancelled: 0,
    failed: 0,
  };

  constructor(deps: CompletionsDependencies) {
    this.#deps = deps;
    this.#pool = new Pool(deps.settings.maxInFlight, deps.settings.deadlineMs);
  }

  async complete(session: Session, params: CompleteParams, cancellation: Cancellation): Promise<CompleteResult> {
    const found: Findings = {};
    const running = this.#answerInPool(session, params, cancellation, found);
    this.#running.add(running);
    const { text = "", ...garrison } = await running;
    this.#running.delete(running);
    this.#counts[garrison.outcome]++;
    this.#deps.log.debug({ session: session.id, outcome: garrison.outcome }, "completion");
    const completion = text.includes("\n") ? text.replaceAll("\n", lineEnd(params.prefix, params.suffix)) : text;
    if (found.withheld?.length) garrison.withheld = found.withheld;
    if (found.choice?.notice !== undefined) {
      const { provider, notice } = found.choice;
      garrison.provider = provider.name;
      if (this.#providerNotices.get(session) !== notice) garrison.notice = notice;
      this.#providerNotices.set(session, notice);
    }
    return { completion, _meta: { garrison } };
  }

  status(): CompletionStatus {
    const { timed_out: timedOut, ...counts } = this.#counts;
    return { limit: this.#pool.limit, inFlight: this.#pool.inFlight, ...counts, timedOut };
  }

  cancel(sessionId: string): void {
    this.#pool.evictAll(sessionId);
  }

  async close(): Promise<void> {
    this.#pool.evictAll();
    await Promise.all(this.#running);
    await this.#deps.fillIn.close();
  }

  async #answerInPool(
    session: Session,
    params: CompleteParams,
    cancellation: Cancellation,
    found: Findings,
  ): Promise<Ending> {
    // Requests that name no document may be for different ones, so they do not replace each other.
    const place = this.#pool.take(session.id, params.uri || undefined);
    if (!place) return { outcome: "dropped", reason: `${this.#pool.limit} completions are already in flight.` };
    cancellation.onRequested(() => place.evict("cancelled"));
    try {
      return await this.#answer(session, params, place.signal, found);
    } catch (error) {
      const provider = found.choice?.provider ?? this.#deps.settings.provider;
      return this.#handleFailure(error, session, provider, place.signal.reason as Eviction | undefined);
    } finally {
      place.release();
    }
  }

  async #answer(session: Session, params: CompleteParams, signal: AbortSignal, found: Findings): Promise<Ending> {
    const { prefix, suffix } = params;
    const uri = params.uri ?? undefined;
    const text = { prefix, suffix, languageId: languageOf(params) };
    const { settings, otherProviders } = this.#deps;
    const { choice, window, withheld, send } = await this.#deps.fillIn.admit(
      { session, provider: settings.provider, otherProviders, text, document: { uri } },
      signal,
    );
    found.withheld = withheld;
    found.choice = choice;
    signal.throwIfAborted();

    const document = `${choice.provider.name}\0${session.root}\0${params.uri}\0${params.languageId}`;
    const cached = this.#cache.find(document, window);
    if (cached !== undefined) return { outcome: "cached", text: cached };

    const answer = withoutPlaceholders(cleanCompletion(await send(signal), window));
    if (answer.trim() === "") return { outcome: "empty" };
    this.#cache.add(document, window, answer, prefix.length + suffix.length);
    return { outcome: "served", text: answer };
  }

  #handleFailure(error: unknown, session: Session, provider: Provider, eviction: Eviction | undefined): Ending {
    if (error instanceof Refused) {
      return { outcome: "refused", decision: error.refusal.decision, reason: error.refusal.reason };
    }
    if (eviction === "cancelled") return { outcome: "cancelled" };
    if (error instanceof StillIndexing) return { outcome: "dropped", reason: error.message };
    if (eviction === "timed_out") {
      this.#deps.fillIn.noteTimeoutAndWarmUp(session, provider, this.#pool.deadlineMs);
      return { outcome: "timed_out", reason: `No answer came within ${this.#pool.deadlineMs} ms (deadline_ms).` };
    }
    if (error instanceof ModelFailure) return { outcome: "failed", reason: error.explanation };
    const reference = logBug(this.#deps.log, error, "a completion");
    return { outcome: "failed", reason: `Garrison failed; the log has the details under reference ${reference}.` };
  }
}

/** Markdown is recognised by its file name too, since its fences are real. */
function languageOf({ languageId, uri }: CompleteParams): string | undefined {
  return languageId || (uri && /\.(md|mdx|markdown)$/i.test(uri) ? "markdown" : undefined);
}
