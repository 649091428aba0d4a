import type { EntryFields } from "../../protocol/trail/line.ts";
import { failureOf, type Store } from "../store/database.ts";
import { Fact } from "../store/facts.ts";

export interface Owed {
  /** Refusals that went unsealed. */
  readonly refusals: number;
  /** The ends of work that was running when the outage began. No new work starts during one, so they are few. */
  readonly entries: readonly EntryFields[];
}

/** What the trail is owed after an outage. It is stored if it can be, so that a restart meanwhile does not lose it. */
export class Backlog {
  readonly #fact: Fact<Owed>;
  #owed: Owed;

  constructor(store: Store) {
    this.#fact = new Fact(store, "trail.backlog");
    this.#owed = this.#fact.get() ?? { refusals: 0, entries: [] };
  }

  get owed(): Owed {
    return this.#owed;
  }

  get empty(): boolean {
    return this.#owed.refusals === 0 && this.#owed.entries.length === 0;
  }

  countRefusal(): void {
    this.#set({ ...this.#owed, refusals: this.#owed.refusals + 1 });
  }

  defer(fields: EntryFields): void {
    this.#set({ ...this.#owed, entries: [...this.#owed.entries, fields] });
  }

  /** Takes off what has now been sealed. More may have been added since. */
  clear(sealed: Owed): void {
    if (this.empty) return;
    this.#set({
      refusals: this.#owed.refusals - sealed.refusals,
      entries: this.#owed.entries.slice(sealed.entries.length),
    });
  }

  #set(owed: Owed): void {
    this.#owed = owed;
    failureOf(() => this.#fact.set(owed));
  }
}
