import type { AssistantMessage, Delta, Message } from "../conversation/message.ts";
import type { Store } from "./database.ts";

export interface OpenTurn {
  readonly id: string;
  readonly startedAt: number;
}

export interface StoredMessage {
  readonly turnId: string;
  /** Null while the turn is open. */
  readonly outcome: string | null;
  readonly message: Message;
}

export class TurnRows {
  readonly #store: Store;

  constructor(store: Store) {
    this.#store = store;
  }

  open(sessionId: string): OpenTurn | undefined {
    const sql = "SELECT id, started_at AS startedAt FROM turns WHERE session_id = ? AND outcome IS NULL";
    return this.#store.get(sql, sessionId);
  }

  begin(sessionId: string, turnId: string, now: number): void {
    this.#store.run("INSERT INTO turns (id, session_id, started_at) VALUES (?, ?, ?)", turnId, sessionId, now);
  }

  end(turnId: string, outcome: string, now: number): void {
    this.#store.run("UPDATE turns SET outcome = ?, ended_at = ? WHERE id = ?", outcome, now, turnId);
  }

  /** A whole message takes the place of the pieces in which it streamed. */
  addMessage(sessionId: string, turnId: string, message: Message): void {
    const sql = "INSERT INTO messages (session_id, turn_id, body) VALUES (?, ?, ?)";
    this.#store.run(sql, sessionId, turnId, JSON.stringify(message));
    this.#store.run("DELETE FROM deltas WHERE turn_id = ?", turnId);
  }

  addDelta(turnId: string, delta: Delta): void {
    this.#store.run("INSERT INTO deltas (turn_id, type, text) VALUES (?, ?, ?)", turnId, delta.type, delta.text);
  }

  /** What had streamed of an answer that never ended. */
  draft(turnId: string): AssistantMessage | undefined {
    const deltas = this.#store.all<Delta>("SELECT type, text FROM deltas WHERE turn_id = ? ORDER BY id", turnId);
    if (deltas.length === 0) return undefined;
    const whole = { text: "", thought: "" };
    for (const { type, text } of deltas) whole[type] += text;
    return { role: "assistant", ...whole };
  }

  messages(sessionId: string): StoredMessage[] {
    const rows = this.#store.all<{ turnId: string; outcome: string | null; body: string }>(
      `SELECT turn_id AS turnId, outcome, body FROM messages JOIN turns ON turns.id = turn_id
       WHERE messages.session_id = ? ORDER BY messages.id`,
      sessionId,
    );
    return rows.map(({ turnId, outcome, body }) => ({ turnId, outcome, message: JSON.parse(body) as Message }));
  }
}
