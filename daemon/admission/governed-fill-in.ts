import { ModelFailure } from "../conversation/failure.ts";
import type { FillIn } from "../conversation/fill-in.ts";
import { type Log, logBug } from "../conversation/log.ts";
import type { Session } from "../conversation/session.ts";
import { type Admission, Refused } from "./admission.ts";
import type { CompletionWork } from "./gate.ts";
import type { Upstream } from "./upstream.ts";

const WARM_UP: FillIn = { prefix: "x = ", suffix: "\n" };
const WARM_UP_MS = 5 * 60 * 1000;

export interface FillInRequest {
  readonly session: Session;
  readonly window: FillIn;
}

/** Only `admit` makes one, so only admitted work reaches the model. */
export interface AdmittedFillIn {
  /** The model's text, uncleaned. Throws `ModelFailure`, or the signal's reason. */
  send(signal: AbortSignal): Promise<string>;
}

export interface GovernedFillInDependencies {
  readonly admission: Admission;
  readonly upstream: Upstream;
  readonly log: Log;
}

/** The one way from a completion to a model. */
export class GovernedFillIn {
  readonly #deps: GovernedFillInDependencies;
  #warming: { readonly stop: AbortController; readonly done: Promise<void> } | undefined;

  constructor(deps: GovernedFillInDependencies) {
    this.#deps = deps;
  }

  /** Throws `Refused`. */
  async admit({ session, window }: FillInRequest, signal: AbortSignal): Promise<AdmittedFillIn> {
    const { admission, upstream } = this.#deps;
    const promptBytes = Buffer.byteLength(window.prefix) + Buffer.byteLength(window.suffix);
    const work: CompletionWork = { kind: "completion", session, provider: upstream.provider, promptBytes };
    await admission.admit(work, signal);
    return { send: (sendSignal) => this.#send(window, sendSignal) };
  }

  /**
   * A local server gives up loading a model when its request is aborted, so a model that loads more slowly than
   * the deadline would never answer. One request with no user text and no such deadline lets it finish.
   */
  timedOut(session: Session, deadlineMs: number): void {
    const { upstream } = this.#deps;
    upstream.noteFailure(`No completion came within ${deadlineMs} ms; use a faster model, or raise deadline_ms.`);
    if (this.#warming || (upstream.provider.type !== "ollama" && upstream.provider.type !== "llama.cpp")) return;
    const stop = new AbortController();
    const timer = setTimeout(() => stop.abort(), WARM_UP_MS);
    const done = this.#warmUp(session, stop.signal).finally(() => {
      clearTimeout(timer);
      this.#warming = undefined;
    });
    this.#warming = { stop, done };
  }

  async close(): Promise<void> {
    this.#warming?.stop.abort();
    await this.#warming?.done;
  }

  async #warmUp(session: Session, signal: AbortSignal): Promise<void> {
    try {
      await (await this.admit({ session, window: WARM_UP }, signal)).send(signal);
    } catch (error) {
      const expected = signal.aborted || error instanceof Refused || error instanceof ModelFailure;
      if (!expected) logBug(this.#deps.log, error, "a warm-up");
    }
  }

  async #send(window: FillIn, signal: AbortSignal): Promise<string> {
    const { upstream } = this.#deps;
    const held = upstream.heldForMs();
    if (held > 0) {
      const message = `The provider asked for no requests for another ${Math.ceil(held / 1000)} s, so none was sent.`;
      throw new ModelFailure(message, { retryable: true });
    }
    return (await upstream.send(upstream.model.fillIn(window), signal)).text;
  }
}
