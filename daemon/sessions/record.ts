import type { Clock } from "../conversation/clock.ts";
import type { AssistantMessage, Delta, Message, UserMessage } from "../conversation/message.ts";
import type { Session } from "../conversation/session.ts";
import { failureOf, type Store, StoreUnavailable } from "../store/database.ts";
import type { SessionRows } from "../store/sessions.ts";
import type { OpenTurn, TurnRows } from "../store/turns.ts";
import { modelHistory } from "./history.ts";

const TITLE_LENGTH = 80;

export interface RecordDependencies {
  readonly store: Store;
  readonly sessionRows: SessionRows;
  readonly turnRows: TurnRows;
  readonly clock: Clock;
}

/** One session's stored history. Methods throw `StoreUnavailable` unless they say otherwise. */
export class SessionRecord {
  readonly #session: Session;
  readonly #deps: RecordDependencies;
  /** Writes that met a failed store, in order. They are tried again before any other. */
  #owed: (() => void)[] = [];

  constructor(session: Session, deps: RecordDependencies) {
    this.#session = session;
    this.#deps = deps;
  }

  openTurn(): OpenTurn | undefined {
    return this.#deps.turnRows.open(this.#session.id);
  }

  /** Everything said, with what had streamed of an interrupted answer. */
  everything(): Message[] {
    const { turnRows } = this.#deps;
    const open = this.openTurn();
    const draft = open && turnRows.draft(open.id);
    return [...turnRows.messages(this.#session.id).map(({ message }) => message), ...(draft ? [draft] : [])];
  }

  forModel(): Message[] {
    return modelHistory(this.#deps.turnRows.messages(this.#session.id));
  }

  begin(turnId: string, message: UserMessage): Promise<void> {
    const { store, sessionRows, turnRows, clock } = this.#deps;
    return store.patiently(() => {
      sessionRows.touch(this.#session, clock(), titleOf(message));
      turnRows.begin(this.#session.id, turnId, clock());
      turnRows.addMessage(this.#session.id, turnId, message);
    });
  }

  get owes(): boolean {
    return this.#owed.length > 0;
  }

  /** Never throws or waits: a piece that cannot be stored now is stored with a later one, or with the whole answer. */
  stream(turnId: string, delta: Delta): void {
    this.#owed.push(() => this.#deps.turnRows.addDelta(turnId, delta));
    this.retry();
  }

  /** Never throws. If the store fails, that is returned, and the turn is closed by a later `retry` or `catchUp`. */
  async end(
    turnId: string,
    outcome: string,
    answer: AssistantMessage | undefined,
  ): Promise<StoreUnavailable | undefined> {
    this.#owed.push(() => this.#close(turnId, outcome, answer));
    try {
      await this.catchUp();
      return undefined;
    } catch (error) {
      if (error instanceof StoreUnavailable) return error;
      throw error;
    }
  }

  /** Closes a turn that a crash left open, and keeps what had streamed. */
  abandon(turnId: string): Promise<void> {
    return this.#deps.store.patiently(() => this.#close(turnId, "abandoned", this.#deps.turnRows.draft(turnId)));
  }

  /** One try at the writes that are owed. Never throws or waits. */
  retry(): void {
    if (this.owes && !failureOf(() => this.#deps.store.atomically(() => this.#pay()))) this.#owed = [];
  }

  async catchUp(): Promise<void> {
    if (this.owes)
      await this.#deps.store.patiently(
        () => this.#pay(),
        () => {
          this.#owed = [];
        },
      );
  }

  #close(turnId: string, outcome: string, answer: AssistantMessage | undefined): void {
    const { sessionRows, turnRows, clock } = this.#deps;
    if (answer) turnRows.addMessage(this.#session.id, turnId, answer);
    turnRows.end(turnId, outcome, clock());
    sessionRows.touch(this.#session, clock());
  }

  #pay(): void {
    for (const write of this.#owed) write();
  }
}

function titleOf({ parts }: UserMessage): string | null {
  const text = parts.find((part) => part.type === "text")?.text ?? "";
  return text.trim().slice(0, TITLE_LENGTH).replace(/\s+/g, " ").toWellFormed() || null;
}
