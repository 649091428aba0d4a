import type { StoredSession } from "../conversation/session.ts";
import type { Store } from "./database.ts";

export interface SessionRow extends StoredSession {
  readonly title: string | null;
  readonly updatedAt: number;
}

export interface PageStart {
  readonly updatedAt: number;
  readonly id: string;
}

const KEEP_UNUSED = 2000;
const COLUMNS = "id, cwd, root, title, updated_at AS updatedAt";

export class SessionRows {
  readonly #store: Store;

  constructor(store: Store) {
    this.#store = store;
  }

  /** Adds the session or marks it as used now. Its first title stays. */
  touch(session: StoredSession, now: number, title: string | null = null): void {
    this.#store.run(
      `INSERT INTO sessions (id, cwd, root, title, updated_at) VALUES (?, ?, ?, ?, ?)
       ON CONFLICT (id) DO UPDATE SET title = coalesce(title, excluded.title), updated_at = excluded.updated_at`,
      session.id,
      session.cwd,
      session.root,
      title,
      now,
    );
  }

  /** Adds a new session, and forgets one from long before if nothing was ever done in it. */
  add(session: StoredSession, now: number): void {
    this.#store.atomically(() => {
      this.touch(session, now);
      this.#store.run(
        `DELETE FROM sessions WHERE rowid = last_insert_rowid() - ${KEEP_UNUSED}
         AND NOT EXISTS (SELECT 1 FROM turns WHERE session_id = sessions.id)
         AND NOT EXISTS (SELECT 1 FROM remarks WHERE session_id = sessions.id)
         AND NOT EXISTS (SELECT 1 FROM session_facts WHERE session_id = sessions.id)`,
      );
    });
  }

  find(id: string): SessionRow | undefined {
    return this.#store.get(`SELECT ${COLUMNS} FROM sessions WHERE id = ?`, id);
  }

  /** Returns the sessions that were last used before `time`. */
  unusedSince(time: number): SessionRow[] {
    return this.#store.all(`SELECT ${COLUMNS} FROM sessions WHERE updated_at < ? ORDER BY updated_at`, time);
  }

  /**
   * Deletes all that is stored of a session, and returns how many turns it had and whether it held any text. Call it
   * inside a transaction.
   */
  remove(id: string): { turns: number; hadText: boolean } {
    const removeFrom = (table: string): number =>
      this.#store.run(`DELETE FROM ${table} WHERE session_id = ?`, id).changes;
    this.#store.run("DELETE FROM deltas WHERE turn_id IN (SELECT id FROM turns WHERE session_id = ?)", id);
    for (const table of ["messages", "summaries", "effects", "session_spend"]) removeFrom(table);
    const [turns, facts, remarks] = [removeFrom("turns"), removeFrom("session_facts"), removeFrom("remarks")];
    this.#store.run("DELETE FROM sessions WHERE id = ?", id);
    return { turns, hadText: turns + facts + remarks > 0 };
  }

  /** Forgets how much the gateway's conversations have spent, if they were last used before `day`. */
  forgetConversations(day: string): void {
    this.#store.run("DELETE FROM session_spend WHERE day < ? AND session_id NOT IN (SELECT id FROM sessions)", day);
  }

  /** Returns a page of sessions, the most recently used first, from just after `after`. */
  page(root: string | undefined, after: PageStart | undefined, limit: number): SessionRow[] {
    const start = [after?.updatedAt ?? Number.MAX_SAFE_INTEGER, after?.id ?? ""];
    return this.#store.all(
      `SELECT ${COLUMNS} FROM sessions WHERE ${root === undefined ? "" : "root = ? AND"} (updated_at, id) < (?, ?)
       ORDER BY updated_at DESC, id DESC LIMIT ?`,
      ...(root === undefined ? [] : [root]),
      ...start,
      limit,
    );
  }
}
