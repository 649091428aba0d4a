/**
 * This says that the peer cancelled a request or went away. Node 20 gives each `AbortSignal` a hidden class of its own,
 * which is slow and outlives the request, so one is made only for a handler that asks for it.
 */
export class Cancellation {
  #requested = false;
  #controller: AbortController | undefined;
  readonly #actions: (() => void)[] = [];

  get signal(): AbortSignal {
    if (!this.#controller) {
      const controller = new AbortController();
      this.#controller = controller;
      this.onRequested(() => controller.abort());
    }
    return this.#controller.signal;
  }

  /** Runs `action` when the request is cancelled, or now if it was. */
  onRequested(action: () => void): void {
    if (this.#requested) action();
    else this.#actions.push(action);
  }

  request(): void {
    this.#requested = true;
    for (const action of this.#actions.splice(0)) action();
  }
}
