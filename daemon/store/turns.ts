import type { FieldsOf } from "../../protocol/trail/entries.ts";
import type { AssistantMessage, Delta, Message } from "../conversation/message.ts";
import type { ShownCall } from "../conversation/tool.ts";
import type { Cost } from "../conversation/usage.ts";
import type { Store } from "./database.ts";

/** A call keeps its diffs while its view is among this many bytes of the session's newest. */
const MAX_SHOWN_BYTES = 16 * 1024 * 1024;
const DIFF_DROPPED = { type: "content", content: { type: "text", text: "This diff is no longer kept." } };

export interface OpenTurn {
  readonly id: string;
  readonly startedAt: number;
  readonly cost: Cost | undefined;
  /** This is what the turn sent and where, if a crash interrupted it and the trail says. */
  readonly start: TurnStart | undefined;
}

export type TurnStart = Pick<
  FieldsOf<"turn_started">,
  "provider" | "endpoint" | "model" | "team" | "remote" | "repositories" | "promptBytes" | "secrets"
>;

export interface StoredMessage {
  readonly id: number;
  readonly turnId: string;
  /** This is null while the turn is open. */
  readonly outcome: string | null;
  readonly message: Message;
}

/** This is what the model is shown in place of the messages up to and including `through`. */
export interface Summary {
  readonly through: number;
  readonly messages: readonly Message[];
}

export interface SessionSpend {
  readonly usd: number;
  readonly input: number;
  readonly output: number;
  readonly cacheRead: number;
  /** This counts the turns for which a provider reported no usage. */
  readonly estimatedTurns: number;
}

export class TurnRows {
  readonly #store: Store;

  constructor(store: Store) {
    this.#store = store;
  }

  open(sessionId: string): OpenTurn | undefined {
    const sql =
      "SELECT id, started_at AS startedAt, cost, destination AS start FROM turns WHERE session_id = ? AND outcome IS NULL";
    const row = this.#store.get<{ id: string; startedAt: number; cost: string | null; start: string | null }>(
      sql,
      sessionId,
    );
    const parsed = <Value>(json: string | null): Value | undefined =>
      json === null ? undefined : (JSON.parse(json) as Value);
    return row && { ...row, cost: parsed(row.cost), start: parsed(row.start) };
  }

  /** Returns the turns of all sessions that have no outcome. */
  allOpen(): { id: string; sessionId: string }[] {
    return this.#store.all("SELECT id, session_id AS sessionId FROM turns WHERE outcome IS NULL");
  }

  setStart(turnId: string, start: TurnStart): void {
    this.#store.run("UPDATE turns SET destination = ? WHERE id = ?", JSON.stringify(start), turnId);
  }

  begin(sessionId: string, turnId: string, now: number): void {
    this.#store.run("INSERT INTO turns (id, session_id, started_at) VALUES (?, ?, ?)", turnId, sessionId, now);
  }

  end(turnId: string, outcome: string, now: number): void {
    this.#store.run("UPDATE turns SET outcome = ?, ended_at = ? WHERE id = ?", outcome, now, turnId);
  }

  /** Returns what a session's turns have cost, but for the one named. */
  spend(sessionId: string, except: string = ""): SessionSpend {
    return this.#store.get(
      `SELECT total(cost ->> 'usd') AS usd, total(cost ->> '$.usage.input') AS input, total(cost ->> '$.usage.output') AS output,
              total(cost ->> '$.usage.cacheRead') AS cacheRead, total(cost ->> '$.usage.estimated') AS estimatedTurns
       FROM turns WHERE session_id = ? AND id != ?`,
      sessionId,
      except,
    ) as SessionSpend;
  }

  lastMessageId(sessionId: string): number {
    const sql = "SELECT max(id) AS id FROM messages WHERE session_id = ?";
    return this.#store.get<{ id: number | null }>(sql, sessionId)?.id ?? 0;
  }

  /** A whole message takes the place of the pieces in which it streamed. */
  addMessage(sessionId: string, turnId: string, message: Message, shown?: readonly ShownCall[]): void {
    const sql = "INSERT INTO messages (session_id, turn_id, body, shown) VALUES (?, ?, ?, ?)";
    this.#store.run(sql, sessionId, turnId, JSON.stringify(message), shown ? JSON.stringify(shown) : null);
    if (shown?.some(({ view }) => view.content?.some(({ type }) => type === "diff"))) this.#dropOldDiffs(sessionId);
    this.#store.run("DELETE FROM deltas WHERE turn_id = ?", turnId);
  }

  #dropOldDiffs(sessionId: string): void {
    const sql = `SELECT id FROM messages WHERE id IN (SELECT id FROM (
        SELECT id, total(octet_length(shown)) OVER (ORDER BY id DESC) AS kept FROM messages WHERE session_id = ?
      ) WHERE kept > ${MAX_SHOWN_BYTES}) AND instr(shown, '"type":"diff"')`;
    for (const { id } of this.#store.all<{ id: number }>(sql, sessionId)) {
      const calls = this.shown(id)?.map((call) => ({ ...call, view: { ...call.view, content: [DIFF_DROPPED] } }));
      this.#store.run("UPDATE messages SET shown = ? WHERE id = ?", JSON.stringify(calls), id);
    }
  }

  addDelta(turnId: string, delta: Delta): void {
    this.#store.run("INSERT INTO deltas (turn_id, type, text) VALUES (?, ?, ?)", turnId, delta.type, delta.text);
  }

  /** Returns what had streamed of an answer that never ended. */
  draft(turnId: string): AssistantMessage | undefined {
    const deltas = this.#store.all<Delta>("SELECT type, text FROM deltas WHERE turn_id = ? ORDER BY id", turnId);
    if (deltas.length === 0) return undefined;
    const whole = { text: "", thought: "" };
    for (const { type, text } of deltas) whole[type] += text;
    return { role: "assistant", ...whole };
  }

  /** Returns up to `limit` messages after the one with the id `after`. */
  messages(sessionId: string, after: number, limit: number = -1): StoredMessage[] {
    const rows = this.#store.all<Omit<StoredMessage, "message"> & { body: string }>(
      `SELECT messages.id, turn_id AS turnId, outcome, body FROM messages JOIN turns ON turns.id = turn_id
       WHERE messages.session_id = ? AND messages.id > ? ORDER BY messages.id LIMIT ?`,
      sessionId,
      after,
      limit,
    );
    return rows.map(({ body, ...row }) => ({ ...row, message: JSON.parse(body) as Message }));
  }

  /** Returns how the user saw the call that a result belongs to, if that was stored. */
  shown(messageId: number): ShownCall[] | undefined {
    const json = this.#store.get<{ shown: string | null }>("SELECT shown FROM messages WHERE id = ?", messageId)?.shown;
    return json ? (JSON.parse(json) as ShownCall[]) : undefined;
  }

  /** Returns the last message that is no tool's result, and the results after it. */
  tail(sessionId: string): Message[] {
    const sql = "SELECT id FROM messages WHERE session_id = ? AND body ->> 'role' != 'tool' ORDER BY id DESC LIMIT 1";
    const last = this.#store.get<{ id: number }>(sql, sessionId);
    return last ? this.messages(sessionId, last.id - 1).map(({ message }) => message) : [];
  }

  /** Returns the prompt with which a turn began. */
  request(sessionId: string, turnId: string): Message | undefined {
    const sql = "SELECT body FROM messages WHERE session_id = ? AND turn_id = ? ORDER BY id LIMIT 1";
    const row = this.#store.get<{ body: string }>(sql, sessionId, turnId);
    return row && (JSON.parse(row.body) as Message);
  }

  /** Returns the turn that the message before a turn's first belongs to. */
  before(sessionId: string, turnId: string): string | undefined {
    const sql = `SELECT turn_id AS id FROM messages WHERE session_id = ?
      AND messages.id < (SELECT min(id) FROM messages WHERE session_id = ? AND turn_id = ?) ORDER BY messages.id DESC LIMIT 1`;
    return this.#store.get<{ id: string }>(sql, sessionId, sessionId, turnId)?.id;
  }

  summary(sessionId: string): Summary | undefined {
    const row = this.#store.get<{ through: number; body: string }>(
      "SELECT through, body FROM summaries WHERE session_id = ?",
      sessionId,
    );
    return row && { through: row.through, messages: JSON.parse(row.body) as Message[] };
  }

  setSummary(sessionId: string, { through, messages }: Summary): void {
    this.#store.run("INSERT OR REPLACE INTO summaries VALUES (?, ?, ?)", sessionId, through, JSON.stringify(messages));
  }
}
