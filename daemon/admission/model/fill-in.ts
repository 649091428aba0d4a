import type { Provider } from "../../../protocol/config/provider.ts";
import { chooseProvider, type ProviderChoice } from "../../../protocol/policy/scopes/provider.ts";
import { abortable } from "../../../system/abort.ts";
import { BUILTIN_WINDOW, REMOTE_WINDOW } from "../../../system/cursor-window.ts";
import { type Log, logBug } from "../../../system/log.ts";
import { ModelFailure } from "../../conversation/failure.ts";
import type { FillIn } from "../../conversation/message.ts";
import type { Session } from "../../conversation/session.ts";
import { type DocumentScope, policyForDocument } from "../../policy/documents.ts";
import { type Admission, Refused } from "../admission.ts";
import type { Admitted, CompletionRequest } from "../work.ts";
import type { OutboundFilter } from "./filter.ts";
import type { Meter } from "./meter.ts";
import type { Upstreams } from "./upstream.ts";

const WARM_UP: FillIn = { prefix: "x = ", suffix: "\n" };
const WARM_UP_MS = 5 * 60 * 1000;

/** A completion ended while it waited for the index of its project's excluded text. */
export class StillIndexing extends Error {
  override readonly name = "StillIndexing";
  override readonly message = "Garrison is still indexing this project's excluded files, and sends nothing until then.";
}

export interface FillInRequest {
  readonly session: Session;
  /** This is the default provider. One of `otherProviders` stands in if only a team or a repository rules it out. */
  readonly provider: Provider;
  readonly otherProviders?: readonly Provider[];
  /** This is the whole text on each side of the cursor. */
  readonly text: FillIn;
  readonly document?: CompletionRequest["document"];
}

/** Only `admit` makes one, so only admitted work reaches the model. */
export interface AdmittedFillIn {
  readonly choice: ProviderChoice;
  /** This is what would be sent: cut to size, and redacted. */
  readonly window: FillIn;
  /** These sentences tell the user of excluded text that was withheld for the first time in this session. */
  readonly withheld: readonly string[];
  /** Returns the model's text, uncleaned. It throws `Refused`, `ModelFailure`, or the signal's reason. */
  send(signal: AbortSignal): Promise<string>;
}

export interface GovernedFillInDependencies {
  readonly admission: Admission;
  readonly filter: OutboundFilter;
  readonly meter: Meter;
  readonly upstreams: Upstreams;
  readonly log: Log;
}

/** This is the one way from a completion to a model. */
export class GovernedFillIn {
  readonly #deps: GovernedFillInDependencies;
  #warming: { readonly stop: AbortController; readonly done: Promise<void> } | undefined;

  constructor(deps: GovernedFillInDependencies) {
    this.#deps = deps;
  }

  /** Puts a completion to the gates, and returns the way to send it. It throws `Refused`. */
  async admit(request: FillInRequest, signal: AbortSignal): Promise<AdmittedFillIn> {
    const { session, text, document, otherProviders = [] } = request;
    const { admission, filter } = this.#deps;
    const policy = policyForDocument(session, document?.uri);
    const scope = { session, policy, folder: filter.folderOf(session, document?.uri) };
    const choice = chooseProvider(policy, request.provider, otherProviders);
    const { provider } = choice;
    // The gates must not take a secret inside a copy for one to refuse. Other refusals need not wait for the index.
    if (document && scope.policy?.parsed.content.secrets === "refuse") await this.#awaitIndex(scope, signal);
    const { secrets, bytes, outgoing } = filter.window(
      scope,
      text,
      provider.type === "builtin" ? BUILTIN_WINDOW : REMOTE_WINDOW,
    );
    const work = await admission.admit(
      { kind: "completion", session, provider, promptBytes: bytes, secrets, document },
      signal,
    );
    const admitted = { folder: scope.folder, ...work };
    // A warm-up has no document, and holds none of the user's text.
    if (document) await this.#awaitIndex(admitted, signal);
    const window = outgoing(work.policy);
    const withheld = document ? await filter.copies.report(admitted, [window.prefix, window.suffix]) : [];
    const send = (sendSignal: AbortSignal): Promise<string> =>
      this.#send(work, window, sendSignal).catch(async (error: unknown) => {
        if (!(error instanceof ModelFailure && error.details.adapted)) throw error;
        // The server has said what it wants instead. The new request crosses the gates like any other.
        return (await this.admit(request, sendSignal)).send(sendSignal);
      });
    return { choice, window, withheld, send };
  }

  /**
   * A local server gives up loading a model when its request is aborted, so a model that loads more slowly than
   * the deadline would never answer. One request with no user text and no such deadline lets it finish.
   */
  noteTimeoutAndWarmUp(session: Session, provider: Provider, deadlineMs: number): void {
    this.#deps.upstreams
      .health(provider)
      .noteFailure(`No completion came within ${deadlineMs} ms; use a faster model, or raise deadline_ms.`);
    if (this.#warming || (provider.type !== "ollama" && provider.type !== "llama.cpp")) return;
    const stop = new AbortController();
    const timer = setTimeout(() => stop.abort(), WARM_UP_MS);
    const done = this.#warmUp(session, provider, stop.signal).finally(() => {
      clearTimeout(timer);
      this.#warming = undefined;
    });
    this.#warming = { stop, done };
  }

  async close(): Promise<void> {
    this.#warming?.stop.abort();
    await this.#warming?.done;
  }

  async #awaitIndex(scope: DocumentScope, signal: AbortSignal): Promise<void> {
    const pending = this.#deps.filter.copies.pending(scope);
    if (!pending) return;
    await abortable(pending, signal).catch((error: unknown) => {
      throw signal.aborted ? new StillIndexing() : error;
    });
  }

  async #warmUp(session: Session, provider: Provider, signal: AbortSignal): Promise<void> {
    try {
      await (await this.admit({ session, provider, text: WARM_UP }, signal)).send(signal);
    } catch (error) {
      const expected = signal.aborted || error instanceof Refused || error instanceof ModelFailure;
      if (!expected) logBug(this.#deps.log, error, "a warm-up");
    }
  }

  async #send(work: Admitted<CompletionRequest>, window: FillIn, signal: AbortSignal): Promise<string> {
    const { meter, upstreams } = this.#deps;
    const upstream = upstreams.for(work);
    const held = upstream.heldForMs();
    if (held > 0) {
      const message = `The provider asked for no requests for another ${Math.ceil(held / 1000)} s, so none was sent.`;
      throw new ModelFailure(message, { retryable: true });
    }
    return (await meter.send({ work, prepared: upstream.fillIn(window), signal })).text;
  }
}
