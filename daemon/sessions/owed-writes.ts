import { failureOf, type Store } from "../store/database.ts";

/** This queue holds a session's writes that the store has not taken yet. They are made in order, and all or none. */
export class OwedWrites {
  readonly #store: Store;
  #writes: (() => void)[] = [];

  constructor(store: Store) {
    this.#store = store;
  }

  get any(): boolean {
    return this.#writes.length > 0;
  }

  /** Adds a write, and tries it at once behind those that are owed. */
  write(write: () => void): void {
    this.defer(write);
    this.retry();
  }

  /** Adds a write for the next try. */
  defer(write: () => void): void {
    this.#writes.push(write);
  }

  /** Tries once to make the writes. It never throws or waits. */
  retry(): void {
    if (this.any && !failureOf(() => this.#store.atomically(() => this.#writeAll()))) this.#writes = [];
  }

  /** Throws `StoreUnavailable` unless every write is made. */
  async catchUp(): Promise<void> {
    const paid = (): void => {
      this.#writes = [];
    };
    if (this.any) await this.#store.withRetry(() => this.#writeAll(), paid);
  }

  #writeAll(): void {
    for (const write of this.#writes) write();
  }
}
