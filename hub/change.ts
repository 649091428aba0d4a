import { sql } from "kysely";
import type { HubEntry } from "../protocol/hub/log.ts";
import type { Hub } from "./hub.ts";
import type { Database } from "./store/tables.ts";
import { appendToLog } from "./trails/log.ts";
import type { Subject } from "./waiters.ts";

/** A change is one transaction. Inside it, use only its `db`: on SQLite, the hub's own would wait for ever. */
export interface Change {
  readonly db: Database;
  readonly now: number;
  /** Puts an entry in the hub's log, in this transaction. */
  record(entry: HubEntry): void;
  /** Tells the installs that a subject covers to sync, once this has committed. */
  wake(subject: Subject): void;
}

/**
 * Runs `work` in a transaction. Rows are always locked in one order, so that hub processes cannot deadlock: a token, an
 * install, roll-ups, a pool, and last the head, which is why the log and the wakes wait for the end. Only two installs
 * that swap teams at once can cross, on their pools; the database then fails one sync, and its daemon repeats it.
 */
export function change<Result>(
  hub: Pick<Hub, "db" | "keys" | "clock">,
  work: (change: Change) => Promise<Result>,
): Promise<Result> {
  return hub.db.transaction().execute(async (db) => {
    const entries: HubEntry[] = [];
    const subjects = new Set<Subject>();
    const now = hub.clock();
    const result = await work({ db, now, record: (entry) => entries.push(entry), wake: (each) => subjects.add(each) });
    if (entries.length + subjects.size === 0) return result;
    const { tick } = await db
      .updateTable("head")
      .set({ tick: sql`tick + 1` })
      .returning("tick")
      .executeTakeFirstOrThrow();
    if (entries.length > 0) await appendToLog(db, hub.keys, entries, hub.clock());
    for (const subject of subjects) {
      await db
        .insertInto("wakes")
        .values({ subject, tick })
        .onConflict((conflict) => conflict.column("subject").doUpdateSet({ tick }))
        .execute();
    }
    return result;
  });
}
