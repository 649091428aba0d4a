import type { SpendRow } from "../../protocol/methods/usage.ts";
import { addUsage, type Cost, NO_COST } from "../conversation/usage.ts";
import type { CompletionMark } from "./completion-totals.ts";
import { CompletionTotalRows } from "./completion-totals.ts";
import type { Store } from "./database.ts";

/** This is what one or more model calls cost, or may cost. */
export interface Charge extends Omit<SpendRow, "tokens"> {
  /** This is set for work that also counts against its session. */
  readonly sessionId: string | null;
  /** This names the turn whose stored cost grows with the charge. */
  readonly turnId?: string | undefined;
  /** This is set for completions, which reach the trail only as totals. */
  readonly completion?: CompletionMark | undefined;
  /** This is set for work that is paid from a team's pool. */
  readonly lease?: { readonly id: string; readonly microUsd: number } | undefined;
}

/** Fills in the fields that a charge lacks if version 0.1.0 stored it. */
export function upgradeCharge(stored: Charge): Charge {
  const absent = {
    agent: "",
    cacheReadTokens: 0,
    cacheWriteTokens: 0,
    unpricedRequests: stored.usd === 0 ? stored.requests : 0,
  };
  return { ...absent, ...stored };
}

export class SpendRows {
  readonly #store: Store;
  readonly #totals: CompletionTotalRows;

  constructor(store: Store) {
    this.#store = store;
    this.#totals = new CompletionTotalRows(store);
  }

  /** Returns why a reservation could not be stored now. */
  writeFailure(): ReturnType<Store["writeFailure"]> {
    return this.#store.writeFailure();
  }

  /** Stores all of the reservations or none. */
  reserve(reservations: readonly { readonly id: number; readonly charge: Charge }[]): void {
    const insert = (): void => {
      for (const { id, charge } of reservations)
        this.#store.run("INSERT INTO reservations (id, charge) VALUES (?, ?)", id, JSON.stringify(charge));
    };
    if (reservations.length === 1) insert();
    else this.#store.atomically(insert);
  }

  reservations(): { id: number; charge: Charge }[] {
    const rows = this.#store.all<{ id: number; charge: string }>("SELECT id, charge FROM reservations");
    return rows.map(({ id, charge }) => ({ id, charge: upgradeCharge(JSON.parse(charge) as Charge) }));
  }

  /** The charges take the place of their reservations in one step. */
  settle(reservations: readonly number[], charges: readonly Charge[]): void {
    this.#store.atomically(() => {
      for (const id of reservations) this.#store.run("DELETE FROM reservations WHERE id = ?", id);
      for (const charge of charges) {
        const { completion, requests, inputTokens, outputTokens, estimatedTokens, usd } = charge;
        if (completion)
          this.#totals.add(completion, { requests, tokens: inputTokens + outputTokens, estimatedTokens, usd });
        if (requests > 0) this.#add(charge);
        this.#addToTurn(charge);
        if (charge.lease)
          this.#store.run(
            "INSERT INTO leases (id, spent) VALUES (:id, :microUsd) ON CONFLICT DO UPDATE SET spent = spent + excluded.spent",
            charge.lease,
          );
      }
    });
  }

  leases(): { id: string; spent: number; returned: number }[] {
    return this.#store.all("SELECT id, spent, returned FROM leases");
  }

  /** Stores how much of a lease has been given back in all. It returns false unless that is on disk. */
  lowerLease(id: string, returned: number): Promise<boolean> {
    const sql =
      "INSERT INTO leases (id, returned) VALUES (?, ?) ON CONFLICT DO UPDATE SET returned = excluded.returned";
    return this.#store.durably(() => void this.#store.run(sql, id, returned));
  }

  /** Returns what counts against budgets, by day. */
  meteredDays(): { day: string; tokens: number; usd: number }[] {
    return this.#store.all(
      "SELECT day, total(input_tokens + output_tokens) AS tokens, total(usd) AS usd FROM spend WHERE metered GROUP BY day",
    );
  }

  sessionTokens(sessionId: string): number {
    return (
      this.#store.get<{ tokens: number }>("SELECT tokens FROM session_spend WHERE session_id = ?", sessionId)?.tokens ??
      0
    );
  }

  since(day: string): SpendRow[] {
    const rows = this.#store.all<SpendRow>(
      `SELECT day, model, work, agent, metered, requests, input_tokens + output_tokens AS tokens, input_tokens AS inputTokens,
              output_tokens AS outputTokens, estimated_tokens AS estimatedTokens, round(usd, 9) AS usd,
              cache_read_tokens AS cacheReadTokens, cache_write_tokens AS cacheWriteTokens,
              unpriced_requests AS unpricedRequests
       FROM spend WHERE day >= ? ORDER BY day, model, work, agent`,
      day,
    );
    return rows.map((row) => ({ ...row, metered: Boolean(row.metered) }));
  }

  /** A turn's cost changes in the same step as the totals, so that the two agree after any crash. */
  #addToTurn(charge: Charge): void {
    const { turnId, inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens, estimatedTokens, usd } = charge;
    const row = turnId && this.#store.get<{ cost: string | null }>("SELECT cost FROM turns WHERE id = ?", turnId);
    if (!row) return;
    const earlier = row.cost === null ? NO_COST : (JSON.parse(row.cost) as Cost);
    const usage = addUsage(earlier.usage, {
      input: inputTokens,
      output: outputTokens,
      cacheRead: cacheReadTokens,
      cacheWrite: cacheWriteTokens,
      estimated: estimatedTokens > 0,
    });
    const cost: Cost = { usage, usd: earlier.usd + usd };
    this.#store.run("UPDATE turns SET cost = ? WHERE id = ?", JSON.stringify(cost), turnId);
  }

  #add(charge: Charge): void {
    const { day, metered, inputTokens, outputTokens, sessionId } = charge;
    this.#store.run(
      `INSERT INTO spend VALUES (:day, :model, :work, :metered, :requests, :inputTokens, :outputTokens,
         :estimatedTokens, :usd, :cacheReadTokens, :cacheWriteTokens, :unpricedRequests, :agent)
       ON CONFLICT DO UPDATE SET
         requests = requests + excluded.requests, input_tokens = input_tokens + excluded.input_tokens,
         output_tokens = output_tokens + excluded.output_tokens,
         estimated_tokens = estimated_tokens + excluded.estimated_tokens, usd = usd + excluded.usd,
         cache_read_tokens = cache_read_tokens + excluded.cache_read_tokens,
         cache_write_tokens = cache_write_tokens + excluded.cache_write_tokens,
         unpriced_requests = unpriced_requests + excluded.unpriced_requests`,
      { ...charge, metered: Number(metered) },
    );
    if (sessionId === null || !metered) return;
    this.#store.run(
      "INSERT INTO session_spend VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET tokens = tokens + excluded.tokens, day = excluded.day",
      sessionId,
      inputTokens + outputTokens,
      day,
    );
  }
}
