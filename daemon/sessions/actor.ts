import { CODE, RpcError } from "../../protocol/rpc/errors.ts";
import type { ContentBlock, InterruptedTurn, PromptResult } from "../../protocol/rpc/session.ts";
import type { TurnWork } from "../admission/gate.ts";
import { abortable, onAbort } from "../conversation/abort.ts";
import type { Session } from "../conversation/session.ts";
import { NO_USAGE } from "../conversation/usage.ts";
import type { Client } from "./client.ts";
import { replay, toUserMessage } from "./history.ts";
import { type RecordDependencies, SessionRecord } from "./record.ts";
import { describeRepository } from "./repository.ts";
import { Turn, type TurnDependencies } from "./turn.ts";
import { turnEntry } from "./turn-entry.ts";

export type ActorDependencies = TurnDependencies & RecordDependencies;

/** Does one thing at a time for one session: a turn, a replay or an abandonment. A second is refused, never queued. */
export class Actor {
  readonly session: Session;
  readonly #deps: ActorDependencies;
  readonly #record: SessionRecord;
  #current: { readonly stop: AbortController; readonly done: Promise<unknown> } | undefined;

  constructor(session: Session, deps: ActorDependencies) {
    this.session = session;
    this.#deps = deps;
    this.#record = new SessionRecord(session, deps);
  }

  get busy(): boolean {
    return this.#current !== undefined;
  }

  prompt(client: Client, prompt: readonly ContentBlock[], cancelled: AbortSignal): Promise<PromptResult> {
    return this.#alone(cancelled, async (signal) => {
      const setting = { ...this.#deps, session: this.session, record: this.#record, client, signal };
      return new Turn(setting, toUserMessage(prompt)).run();
    });
  }

  /** Sends the history to `client` in order, and reports a turn that a crash left open. */
  replay(client: Client, cancelled: AbortSignal): Promise<InterruptedTurn | undefined> {
    return this.#alone(cancelled, async () => {
      await this.#record.catchUp();
      for (const update of this.#record.everything().flatMap(replay)) {
        await abortable(client.update(this.session.id, update), cancelled);
      }
      const open = this.#record.openTurn();
      return open && { turnId: open.id, startedAt: new Date(open.startedAt).toISOString() };
    });
  }

  abandon(cancelled: AbortSignal): Promise<string> {
    const { admission, chat } = this.#deps;
    return this.#alone(cancelled, async () => {
      await this.#record.catchUp();
      const turnId = this.#record.openTurn()?.id;
      if (!turnId) throw new RpcError(CODE.noInterruptedTurn, "This session has no interrupted turn.");
      const work: TurnWork = { kind: "turn", session: this.session, provider: chat.provider, promptBytes: 0, turnId };
      const repository = await describeRepository(this.session.root);
      await this.#record.abandon(turnId);
      await admission.sealAfter(work, turnEntry(work, "abandoned", repository, { ...NO_USAGE, estimated: true }, 0));
      return turnId;
    });
  }

  /** Tries again to store what met a failed store. True once nothing is owed. */
  settle(): boolean {
    this.#record.retry();
    return !this.#record.owes;
  }

  /** Resolves once whatever was running has ended. */
  async cancel(): Promise<void> {
    this.#current?.stop.abort();
    await this.#current?.done;
  }

  #alone<Result>(cancelled: AbortSignal, task: (signal: AbortSignal) => Promise<Result>): Promise<Result> {
    const earlier = this.#current;
    if (earlier && !earlier.stop.signal.aborted) throw turnRunning();
    const stop = new AbortController();
    const forget = onAbort(cancelled, () => stop.abort());
    // A client may prompt right after cancelling, without waiting for the cancelled turn's reply.
    const result = (earlier ? earlier.done.then(() => task(stop.signal)) : task(stop.signal)).finally(() => {
      forget();
      if (this.#current?.stop === stop) this.#current = undefined;
    });
    this.#current = { stop, done: result.catch(() => {}) };
    return result;
  }
}

export function turnRunning(): Error {
  return new RpcError(
    CODE.turnRunning,
    "This session already has a turn running. Wait for it, or send session/cancel.",
  );
}
