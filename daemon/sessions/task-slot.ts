import { CODE, RpcError } from "../../protocol/rpc/errors.ts";
import { onAbort } from "../../system/abort.ts";

/** A slot holds the one task that a session is running. */
export class TaskSlot {
  #current: { readonly stop: AbortController; readonly done: Promise<unknown> } | undefined;

  get busy(): boolean {
    return this.#current !== undefined;
  }

  /** Runs a task. It throws if another is running, unless that one was cancelled: then it waits for its end. */
  run<Result>(cancelled: AbortSignal, task: (signal: AbortSignal) => Promise<Result>): Promise<Result> {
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

  /** Resolves once whatever was running has ended. */
  async cancel(reason?: Error): Promise<void> {
    this.#current?.stop.abort(reason);
    await this.#current?.done;
  }
}

export function turnRunning(): Error {
  return new RpcError(CODE.turnRunning, "This session already has a turn running. Wait for it, or cancel it.");
}
