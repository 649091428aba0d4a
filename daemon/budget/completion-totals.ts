import type { FieldsOf, NewEntry } from "../../protocol/trail/entries.ts";
import type { Clock } from "../../system/clock.ts";
import { type CompletionTotal, CompletionTotalRows } from "../store/completion-totals.ts";
import { failureOf, type Store, StoreUnavailable } from "../store/database.ts";
import { StoredValue } from "../store/stored-value.ts";
import type { Outbox } from "../trail/outbox.ts";
import type { Budgets } from "./budgets.ts";

const MINUTE_MS = 60_000;
const HOUR_MS = 60 * MINUTE_MS;

/** Completions are totalled by these fields. */
export type Destination = Pick<FieldsOf<"spend">, "policy" | "team" | "remote" | "repositories" | "endpoint" | "model">;

export interface TotalsDependencies {
  readonly store: Store;
  readonly budgets: Budgets;
  readonly outbox: Outbox;
  readonly clock: Clock;
  readonly startedAt: number;
}

/** A served completion has no entry of its own. This class seals their totals, each exactly once. */
export class CompletionTotals {
  readonly #deps: TotalsDependencies;
  readonly #rows: CompletionTotalRows;
  /** This is since when the database has kept totals. An earlier version kept none. */
  #countedFrom: number;

  constructor(deps: TotalsDependencies) {
    this.#deps = deps;
    this.#rows = new CompletionTotalRows(deps.store);
    this.#countedFrom = deps.startedAt;
    const stored = new StoredValue<number>(deps.store, "totals.since");
    failureOf(() => {
      this.#countedFrom = stored.get() ?? deps.startedAt;
      if (this.#countedFrom === deps.startedAt) stored.set(deps.startedAt);
    });
  }

  /** Seals the totals once their oldest completion is an hour old, or a minute old if a hub waits for them. */
  async sealIfDue(hasHub: boolean): Promise<void> {
    let due = false;
    failureOf(() => {
      const first = this.#rows.firstAt();
      due = first !== undefined && Math.abs(this.#deps.clock() - first) >= (hasHub ? MINUTE_MS : HOUR_MS);
    });
    if (due) await this.seal();
  }

  /** Seals the totals, if there are any. What the store or the trail cannot take now stays for later. */
  async seal(): Promise<void> {
    const { store, budgets, outbox } = this.#deps;
    const countedTo = budgets.cutOffCompletions();
    try {
      if (this.#rows.firstAt() === undefined) return;
      store.atomically(() => {
        const entries = this.#rows.take().map(entryOf);
        // Only the last entry vouches for the period, since a trail may end between two of them.
        const counted = { countedFrom: isoTime(this.#countedFrom), countedTo: isoTime(countedTo) };
        for (const entry of entries) outbox.add(entry === entries.at(-1) ? { ...entry, ...counted } : entry);
      });
    } catch (error) {
      if (!(error instanceof StoreUnavailable)) throw error;
    }
    await outbox.flush();
  }
}

function entryOf(total: CompletionTotal): NewEntry<"spend"> {
  const { destination, requests, unbilled, tokens, estimatedTokens, usd, firstAt, lastAt } = total;
  return {
    kind: "spend",
    work: "completion",
    ...(JSON.parse(destination) as Destination),
    requests,
    unbilled: unbilled || undefined,
    tokens,
    estimated: estimatedTokens > 0,
    usd,
    since: isoTime(firstAt),
    until: isoTime(lastAt),
  };
}

function isoTime(time: number): string {
  return new Date(time).toISOString();
}
