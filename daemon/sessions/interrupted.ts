import pLimit from "p-limit";
import type { Entry } from "../../protocol/trail/entries.ts";
import { causeOf } from "../../system/errors.ts";
import type { Log } from "../../system/log.ts";
import { failureOf, StoreUnavailable } from "../store/database.ts";
import { StoredValue } from "../store/stored-value.ts";
import type { TurnStart } from "../store/turns.ts";
import type { TrailPosition } from "../trail/lookup.ts";
import type { Trail } from "../trail/trail.ts";
import { type RecordDependencies, SessionRecord } from "./record.ts";

/** A start after a crash reads about this much of the trail, beside what the interrupted turns themselves sealed. */
const REREAD_BYTES = 1024 * 1024;

export interface InterruptedDependencies extends RecordDependencies {
  readonly trail: Trail;
  readonly log: Log;
  /** Says whether a turn is running, or has ended and is not stored yet. */
  readonly anyTurnUnstored: () => boolean;
}

/**
 * A turn's end is sealed before it is stored, so a kill can leave a turn open that the trail has as ended. This class
 * closes those, so that none is sealed twice, and notes where the text of the others went.
 */
export class InterruptedTurns {
  readonly #deps: InterruptedDependencies;
  /** The store has taken in all that the trail says of turns up to here. */
  readonly #checked: StoredValue<TrailPosition>;
  readonly #mutex = pLimit(1);
  /** This maps each turn that an earlier daemon left open to its session, until the trail has been asked about it. */
  readonly #unchecked = new Map<string, string>();

  constructor(deps: InterruptedDependencies) {
    this.#deps = deps;
    this.#checked = new StoredValue(deps.store, "turns.checked");
    failureOf(() => {
      for (const { id, sessionId } of deps.turnRows.allOpen()) this.#unchecked.set(id, sessionId);
    });
  }

  /** Wait for this before anything is done with an interrupted turn. It throws `StoreUnavailable`. */
  reconcile(): Promise<void> {
    return this.#mutex(async () => {
      if (this.#unchecked.size === 0) return;
      const entries = await this.#lastEntries();
      if (!entries) return;
      for (const [id, entry] of entries) await this.#apply(id, entry);
      this.#unchecked.clear();
    });
  }

  /** Reconciles if the store allows it, and keeps short what the next start has to read. */
  async keepUp(): Promise<void> {
    const { trail } = this.#deps;
    try {
      await this.reconcile();
      const { position } = trail;
      if (this.#unchecked.size > 0 || Math.abs(position.bytes - (this.#checked.get()?.bytes ?? 0)) < REREAD_BYTES)
        return;
      if (!this.#deps.anyTurnUnstored()) this.#checked.set(position);
    } catch (error) {
      if (!(error instanceof StoreUnavailable)) throw error;
    }
  }

  /** Returns the last start or end of each unchecked turn, or nothing while the trail cannot be read. */
  async #lastEntries(): Promise<Map<string, Entry> | undefined> {
    const { trail, log } = this.#deps;
    const checked = this.#checked.get();
    const last = new Map<string, Entry>();
    try {
      for await (const entry of trail.after(checked, ["turn_started", "turn"]))
        if (this.#unchecked.has(String(entry.turn))) last.set(String(entry.turn), entry);
      return last;
    } catch (error) {
      log.debug({ cause: causeOf(error) }, "the trail cannot be searched for interrupted turns");
      return undefined;
    }
  }

  async #apply(turnId: string, entry: Entry): Promise<void> {
    const { store, sessionRows, turnRows } = this.#deps;
    const session = sessionRows.find(this.#unchecked.get(turnId) ?? "");
    if (!session || turnRows.open(session.id)?.id !== turnId) return;
    if (entry.kind === "turn") {
      const unsent = entry.outcome === "cancelled" && entry.tokens === 0;
      await new SessionRecord(session, this.#deps).closeInterrupted(turnId, unsent ? "unsent" : String(entry.outcome));
    } else if (entry.provider !== undefined) {
      const { provider, endpoint, model, team, remote, repositories, promptBytes, secrets } = entry as TurnStart;
      await store.withRetry(() =>
        turnRows.setStart(turnId, { provider, endpoint, model, team, remote, repositories, promptBytes, secrets }),
      );
    }
  }
}
