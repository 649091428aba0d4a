import type { Clock } from "../conversation/clock.ts";
import type { AssistantMessage, Delta, Message, UserMessage } from "../conversation/message.ts";
import type { Session } from "../conversation/session.ts";
import { failureOf, type Store } from "../store/database.ts";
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

  /** Never throws or waits: a piece that cannot be stored now is stored with a later one, or with the whole answer. */
  stream(turnId: string, delta: Delta): void {
    this.#owed.push(() => this.#deps.turnRows.addDelta(turnId, delta));
    failureOf(() => {
      this.#deps.store.atomically(() => this.#pay());
      this.#owed = [];
    });
  }

  /** If this fails, the turn is closed by the next `catchUp`. */
  end(turnId: string, outcome: string, answer: AssistantMessage | undefined): Promise<void> {
    const { sessionRows, turnRows, clock } = this.#deps;
    this.#owed.push(() => {
      if (answer) turnRows.addMessage(this.#session.id, turnId, answer);
      turnRows.end(turnId, outcome, clock());
      sessionRows.touch(this.#session, clock());
    });
    return this.catchUp();
  }

  /** Closes a turn that a crash left open, and keeps what had streamed. */
  abandon(turnId: string): Promise<void> {
    return this.end(turnId, "abandoned", this.#deps.turnRows.draft(turnId));
  }

  async catchUp(): Promise<void> {
    if (this.#owed.length === 0) return;
    await this.#deps.store.patiently(() => this.#pay());
    this.#owed = [];
  }

  #pay(): void {
    for (const write of this.#owed) write();
  }
}

function titleOf({ parts }: UserMessage): string | null {
  const text = parts.find((part) => part.type === "text")?.text ?? "";
  return text.trim().slice(0, TITLE_LENGTH).replace(/\s+/g, " ").toWellFormed() || null;
}
