/** Messages that have been read and not yet acted on. Those that came together take a turn of the event loop each. */
export class Inbox {
  readonly #waiting: (() => void)[] = [];
  readonly #onRoom: () => void;
  #scheduled = false;

  constructor(onRoom: () => void) {
    this.#onRoom = onRoom;
  }

  get size(): number {
    return this.#waiting.length;
  }

  /** `act` must not throw. */
  add(act: () => void): void {
    this.#waiting.push(act);
  }

  /** Call after each read. Unless others are ahead of it, its first message does not wait. */
  work(): void {
    if (this.#scheduled) return;
    this.#waiting.shift()?.();
    if (this.#waiting.length === 0) return;
    this.#scheduled = true;
    setImmediate(() => {
      this.#scheduled = false;
      this.work();
      this.#onRoom();
    });
  }

  /** Resolves once every message has been acted on, and the promises that this settled have run. */
  async emptied(): Promise<void> {
    do await new Promise((resolve) => setImmediate(resolve));
    while (this.#waiting.length > 0);
  }
}
