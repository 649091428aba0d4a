import type { FileEdit } from "../conversation/tool.ts";
import type { Store } from "./database.ts";

/** A session keeps this much of the files that it has changed. The oldest turns' go first, and the newest turn's never. */
const MAX_KEPT_BYTES = 64 * 1024 * 1024;
/** `/undo` passes over a file once it has had to leave it this often. */
export const MAX_REFUSALS = 2;
const OF_TURNS = "turn_id IN (SELECT value FROM json_each(?))";

export interface StoredEdit extends FileEdit {
  readonly id: number;
  readonly turnId: string;
  readonly tool: string;
  readonly refusals: number;
}

type EditBody = Omit<FileEdit, "path" | "original"> & { readonly tool: string };

/** These rows say what each turn changed: the files that it edited, and the other calls that may have had effects. */
export class EffectRows {
  readonly #store: Store;

  constructor(store: Store) {
    this.#store = store;
  }

  addCall(sessionId: string, turnId: string, title: string): void {
    const sql = "INSERT INTO effects (session_id, turn_id, body) VALUES (?, ?, ?)";
    this.#store.run(sql, sessionId, turnId, JSON.stringify({ title }));
  }

  /** A turn's edits of one file become one, from the file as it was before the first. */
  addEdit(sessionId: string, turnId: string, tool: string, { path, original, ...edit }: FileEdit): void {
    const sql = "SELECT id, body FROM effects WHERE turn_id = ? AND path = ?";
    const row = this.#store.get<{ id: number; body: string }>(sql, turnId, path);
    if (row) {
      const first = JSON.parse(row.body) as EditBody;
      // If something else changed the file between two edits, undoing both would lose that. No text has an empty digest.
      const after = first.after === edit.before ? edit.after : "";
      this.#store.run("UPDATE effects SET body = ? WHERE id = ?", JSON.stringify({ ...first, after }), row.id);
      return;
    }
    this.#store.run(
      "INSERT INTO effects (session_id, turn_id, path, body, original) VALUES (?, ?, ?, ?, ?)",
      sessionId,
      turnId,
      path,
      JSON.stringify({ ...edit, tool }),
      original ?? null,
    );
    this.#store.run(
      `DELETE FROM effects WHERE session_id = ? AND turn_id != ? AND turn_id IN (SELECT turn_id FROM (
         SELECT turn_id, total(length(original)) OVER (ORDER BY id DESC) AS kept FROM effects WHERE session_id = ?
       ) WHERE kept > ${MAX_KEPT_BYTES})`,
      sessionId,
      turnId,
      sessionId,
    );
  }

  /** Returns the newest turn that has anything left for `/undo` to try or to tell. */
  lastTurn(sessionId: string): string | undefined {
    const sql = `SELECT turn_id AS id FROM effects WHERE session_id = ? AND refusals < ${MAX_REFUSALS} ORDER BY effects.id DESC LIMIT 1`;
    return this.#store.get<{ id: string }>(sql, sessionId)?.id;
  }

  /** Yields the edits of some turns, the last first. */
  editsOf(turnIds: readonly string[]): Generator<StoredEdit> {
    const sql = `SELECT id FROM effects WHERE ${OF_TURNS} AND path IS NOT NULL AND refusals < ${MAX_REFUSALS} ORDER BY id DESC`;
    return this.#edits(this.#store.all(sql, JSON.stringify(turnIds)));
  }

  /** Yields the session's first edit of each file, by path. */
  firstEdits(sessionId: string): Generator<StoredEdit> {
    const sql =
      "SELECT min(id) AS id FROM effects WHERE session_id = ? AND path IS NOT NULL GROUP BY path ORDER BY path";
    return this.#edits(this.#store.all(sql, sessionId));
  }

  callsOf(turnIds: readonly string[]): string[] {
    const sql = `SELECT body ->> 'title' AS title FROM effects WHERE ${OF_TURNS} AND path IS NULL ORDER BY id`;
    return this.#store.all<{ title: string }>(sql, JSON.stringify(turnIds)).map(({ title }) => title);
  }

  removeCalls(turnIds: readonly string[]): void {
    this.#store.run(`DELETE FROM effects WHERE ${OF_TURNS} AND path IS NULL`, JSON.stringify(turnIds));
  }

  remove(id: number): void {
    this.#store.run("DELETE FROM effects WHERE id = ?", id);
  }

  countRefusal(id: number): void {
    this.#store.run("UPDATE effects SET refusals = refusals + 1 WHERE id = ?", id);
  }

  /** Each file is loaded only when its turn comes. */
  *#edits(ids: readonly { id: number }[]): Generator<StoredEdit> {
    type Row = Pick<StoredEdit, "id" | "turnId" | "path" | "refusals"> & { body: string; original: Buffer | null };
    for (const { id } of ids) {
      const sql = "SELECT id, turn_id AS turnId, path, refusals, body, original FROM effects WHERE id = ?";
      for (const { body, original, ...row } of this.#store.all<Row>(sql, id))
        yield { ...row, ...(JSON.parse(body) as EditBody), original: original ?? undefined };
    }
  }
}
