import type { Notice, SessionUpdate } from "../../protocol/methods/update.ts";
import type { Store } from "./database.ts";

/** A remark is something that the user saw and the model did not, such as a slash command, a notice or an error. */
export type Remark = { readonly update: SessionUpdate } | { readonly notice: Notice };

export class RemarkRows {
  readonly #store: Store;

  constructor(store: Store) {
    this.#store = store;
  }

  /** Adds a remark after the session's last message. A session that is not stored gets none. */
  add(sessionId: string, remark: Remark): void {
    this.#store.run(
      `INSERT INTO remarks (session_id, after, body)
       SELECT id, coalesce((SELECT max(id) FROM messages WHERE session_id = sessions.id), 0), ? FROM sessions WHERE id = ?`,
      JSON.stringify(remark),
      sessionId,
    );
  }

  /** Returns the remarks that follow a message, or with 0 those before the first. */
  after(sessionId: string, messageId: number): Remark[] {
    const sql = "SELECT body FROM remarks WHERE session_id = ? AND after = ? ORDER BY id";
    return this.#store.all<{ body: string }>(sql, sessionId, messageId).map(({ body }) => JSON.parse(body) as Remark);
  }
}
