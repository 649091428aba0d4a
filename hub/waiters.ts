import type { Database } from "./store/tables.ts";

/** News is about one of these, and wakes every install that it covers. */
export type Subject = "fleet" | `${"install" | "person" | "team"}:${string}`;

/**
 * This class holds the long polls of one process. News reaches it through the database, so it does not matter which
 * process made the change.
 */
export class Waiters {
  readonly #db: Database;
  readonly #waiting = new Map<string, Set<() => void>>();
  #tick: number;
  #count = 0;

  constructor(db: Database, tick: number) {
    this.#db = db;
    this.#tick = tick;
  }

  get count(): number {
    return this.#count;
  }

  /** Says whether there is news about a subject after `tick`, and waits for some until `signal` aborts. */
  async wait(subjects: readonly Subject[], tick: number, signal: AbortSignal): Promise<boolean> {
    let settle = (_: boolean): void => {};
    const settled = new Promise<boolean>((resolve) => {
      settle = resolve;
    });
    const wake = (): void => settle(true);
    const giveUp = (): void => settle(false);
    // It listens before it looks, so that no news falls between the two.
    for (const subject of subjects) this.#waiting.set(subject, (this.#waiting.get(subject) ?? new Set()).add(wake));
    signal.addEventListener("abort", giveUp);
    this.#count++;
    try {
      const news = this.#db
        .selectFrom("wakes")
        .select("tick")
        .where("subject", "in", subjects)
        .where("tick", ">", tick);
      return (await news.executeTakeFirst()) !== undefined || (!signal.aborted && (await settled));
    } finally {
      this.#count--;
      signal.removeEventListener("abort", giveUp);
      for (const subject of subjects) {
        this.#waiting.get(subject)?.delete(wake);
        if (this.#waiting.get(subject)?.size === 0) this.#waiting.delete(subject);
      }
    }
  }

  /** Wakes those who have news. Ticks commit in order, because each is taken under the lock on the head row. */
  async poll(): Promise<void> {
    const { tick } = await this.#db.selectFrom("head").select("tick").executeTakeFirstOrThrow();
    const seen = this.#tick;
    if (tick === seen) return;
    // A tick that went back shows a database that was restored under this process.
    const news = await this.#db.selectFrom("wakes").select("subject").where("tick", ">", seen).execute();
    this.#tick = tick;
    for (const { subject } of tick < seen ? [{ subject: "fleet" }] : news)
      for (const wake of this.#waiting.get(subject) ?? []) wake();
  }
}
