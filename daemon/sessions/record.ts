import type { Clock } from "../../system/clock.ts";
import type { Delta, Message, UserMessage } from "../conversation/message.ts";
import type { StoredSession } from "../conversation/session.ts";
import type { ShownCall } from "../conversation/tool.ts";
import { failureOf, type Store, StoreUnavailable } from "../store/database.ts";
import { EffectRows } from "../store/effects.ts";
import { type Remark, RemarkRows } from "../store/remarks.ts";
import { SessionValues } from "../store/session-values.ts";
import type { SessionRows } from "../store/sessions.ts";
import type { OpenTurn, SessionSpend, TurnRows } from "../store/turns.ts";
import type { ContextFit } from "./context-fit.ts";
import { goesOn, missingResults, modelHistory } from "./history.ts";
import { OwedWrites } from "./owed-writes.ts";
import { replay } from "./replay.ts";
import type { SystemPrompt } from "./system-prompt.ts";

const TITLE_LENGTH = 80;

/** This is what shapes a session's requests, besides its messages. */
export interface RequestState {
  readonly prompt?: SystemPrompt | undefined;
  readonly fit?: ContextFit | undefined;
  /** Opaque reasoning from an earlier generation is no longer sent back. */
  readonly generation: number;
  /** The model is shown no message up to and including this one. */
  readonly clearedThrough?: number | undefined;
}

export interface RecordDependencies {
  readonly store: Store;
  readonly sessionRows: SessionRows;
  readonly turnRows: TurnRows;
  readonly clock: Clock;
}

/**
 * This is one session's stored history. What has already happened is never lost to a failed store: it is owed, and
 * written later.
 */
export class SessionRecord {
  /** Change these through `changeEffects`. */
  readonly effects: EffectRows;
  readonly owed: OwedWrites;
  /** This is true from when a turn is stored until it ends. */
  inTurn = false;
  readonly #remarks: RemarkRows;
  readonly #session: StoredSession;
  readonly #deps: RecordDependencies;
  readonly #states: SessionValues<RequestState>;
  readonly #contextUsed: SessionValues<number>;

  constructor(session: StoredSession, deps: RecordDependencies) {
    this.#session = session;
    this.#deps = deps;
    this.effects = new EffectRows(deps.store);
    this.owed = new OwedWrites(deps.store);
    this.#remarks = new RemarkRows(deps.store);
    this.#states = new SessionValues(deps.store, "model");
    this.#contextUsed = new SessionValues(deps.store, "context_used");
  }

  openTurn(): OpenTurn | undefined {
    return this.#deps.turnRows.open(this.#session.id);
  }

  /** Returns the prompt that a turn answers. For one that goes on after a restart, that is an earlier turn's. */
  request(turnId: string): Message | undefined {
    return this.#deps.turnRows.request(this.#session.id, this.sameRequest(turnId).at(-1) ?? turnId);
  }

  /** Returns a turn, and then those that it goes on from after a restart. The user saw them as one. */
  sameRequest(turnId: string): string[] {
    const { turnRows } = this.#deps;
    const earlier = goesOn(turnRows.request(this.#session.id, turnId)) && turnRows.before(this.#session.id, turnId);
    return [turnId, ...(earlier ? this.sameRequest(earlier) : [])];
  }

  requestState(): RequestState {
    return this.#states.get(this.#session.id) ?? { generation: 0 };
  }

  setRequestState(state: RequestState): void {
    this.owed.write(() => this.#states.write(this.#session.id, state));
  }

  /** Returns what the session has cost, but for the turn named. */
  spend(exceptTurn?: string): SessionSpend {
    return this.#deps.turnRows.spend(this.#session.id, exceptTurn);
  }

  /** Returns the tokens in the model's context after the last turn. */
  contextUsed(): number {
    return this.#contextUsed.get(this.#session.id) ?? 0;
  }

  /** Yields all that the user saw. */
  replay(): Generator<Remark> {
    return replay(this.#session.id, this.#deps.turnRows, this.#remarks);
  }

  /** Keeps something for the replay. No work depends on it, so it is dropped if the store fails with nothing else owed. */
  remark(remark: Remark): void {
    const write = (): void => this.#remarks.add(this.#session.id, remark);
    if (this.owed.any && this.inTurn) this.owed.defer(write);
    else failureOf(write);
  }

  /** Stores a change to what `/undo` can take back. */
  changeEffects(change: (effects: EffectRows) => void): void {
    this.owed.write(() => change(this.effects));
  }

  /** Returns the summary, if there is one, and what came after it. */
  forModel(): Message[] {
    const { summary, later } = this.#current();
    return [...summary, ...later.map(({ message }) => message)];
  }

  /** From now on the model is shown `summary` in place of all but the last `kept` messages. */
  async summarise(summary: readonly Message[], kept: number): Promise<void> {
    await this.owed.catchUp();
    const { later, through } = this.#current();
    const last = later.at(-1 - kept)?.id ?? through;
    await this.#deps.store.withRetry(() =>
      this.#deps.turnRows.setSummary(this.#session.id, { through: last, messages: summary }),
    );
  }

  /** From now on the model is shown `summary` in place of the whole conversation, which then fills `used` tokens. */
  async compact(summary: Message, used: number): Promise<void> {
    await this.summarise([summary], 0);
    this.owed.write(() => this.#startAfresh({}, used));
  }

  /** From now on the model is shown nothing of the conversation so far. */
  clear(): Promise<void> {
    const { store, turnRows } = this.#deps;
    return store.withRetry(() => {
      const clearedThrough = turnRows.lastMessageId(this.#session.id);
      if (clearedThrough > 0) this.#startAfresh({ clearedThrough }, 0);
    });
  }

  /** Adds a turn that holds only a cost. It is closed from the start, since a crash would leave nothing to resume. */
  addSideTurn(turnId: string): Promise<void> {
    const { store, turnRows, clock } = this.#deps;
    return store.withRetry(() => {
      turnRows.begin(this.#session.id, turnId, clock());
      turnRows.end(turnId, "end_turn", clock());
    });
  }

  begin(turnId: string, message: UserMessage): Promise<void> {
    const { store, sessionRows, turnRows, clock } = this.#deps;
    return store.withRetry(() => {
      sessionRows.touch(this.#session, clock(), titleOf(message));
      turnRows.begin(this.#session.id, turnId, clock());
      turnRows.addMessage(this.#session.id, turnId, message);
    });
  }

  stream(turnId: string, delta: Delta): void {
    this.owed.write(() => this.#deps.turnRows.addDelta(turnId, delta));
  }

  add(turnId: string, message: Message, shown?: readonly ShownCall[]): void {
    this.owed.write(() => this.#deps.turnRows.addMessage(this.#session.id, turnId, message, shown));
  }

  /** Makes whole what a crash or a failure left half done: an answer that was streaming, and calls with no result. */
  repair(turnId: string): void {
    this.owed.write(() => this.#repair(turnId));
  }

  /** Gives the store's failure, if the turn cannot be closed yet. */
  async end(turnId: string, outcome: string, contextUsed: number | undefined): Promise<StoreUnavailable | undefined> {
    if (contextUsed !== undefined) this.owed.defer(() => this.#contextUsed.write(this.#session.id, contextUsed));
    this.owed.defer(() => this.#close(turnId, outcome));
    return this.owed.catchUp().then(
      () => undefined,
      (error: unknown) => (error instanceof StoreUnavailable ? error : Promise.reject(error)),
    );
  }

  /** Closes an interrupted turn. `alongside` runs in the same transaction. */
  closeInterrupted(turnId: string, outcome: string, alongside?: () => void): Promise<void> {
    return this.#deps.store.withRetry(() => {
      this.#close(turnId, outcome);
      alongside?.();
    });
  }

  #current(): { summary: readonly Message[]; through: number; later: ReturnType<typeof modelHistory> } {
    const { turnRows } = this.#deps;
    const stored = turnRows.summary(this.#session.id);
    // A summary that took in a part of a refused turn would bring the refusal back.
    const tainted = stored && turnRows.messages(this.#session.id, stored.through - 1, 1)[0]?.outcome === "refusal";
    const { clearedThrough = 0 } = this.requestState();
    const current = stored && !tainted && stored.through > clearedThrough ? stored : undefined;
    const { through = clearedThrough, messages = [] } = current ?? {};
    return { summary: messages, through, later: modelHistory(turnRows.messages(this.#session.id, through)) };
  }

  /** The history's start has changed, so the next turn writes a new system prompt and returns no earlier reasoning. */
  #startAfresh(change: Partial<RequestState>, used: number): void {
    const state = this.requestState();
    this.#states.write(this.#session.id, { ...state, ...change, prompt: undefined, generation: state.generation + 1 });
    this.#contextUsed.write(this.#session.id, used);
  }

  #repair(turnId: string): void {
    const { turnRows } = this.#deps;
    const draft = turnRows.draft(turnId);
    const missing = draft ? [draft] : missingResults(turnRows.tail(this.#session.id));
    // Only the first of the calls had been shown.
    for (const [index, message] of missing.entries())
      turnRows.addMessage(this.#session.id, turnId, message, index > 0 ? [] : undefined);
  }

  #close(turnId: string, outcome: string): void {
    const { sessionRows, turnRows, clock } = this.#deps;
    this.#repair(turnId);
    turnRows.end(turnId, outcome, clock());
    sessionRows.touch(this.#session, clock());
  }
}

function titleOf({ parts }: UserMessage): string | null {
  const text = parts.find((part) => part.type === "text")?.text ?? "";
  return text.trim().slice(0, TITLE_LENGTH).replace(/\s+/g, " ").toWellFormed() || null;
}
