import type { WorkKind } from "../../protocol/rpc/errors.ts";
import { failureOf, type StoreUnavailable } from "../store/database.ts";
import type { OverflowFile } from "../store/overflow-file.ts";
import { type Charge, type SpendRows, upgradeCharge } from "../store/spend.ts";

/** Settled charges wait this long to share a write. A crash meanwhile charges their reservations instead. */
const FLUSH_MS = 20;
const RETRY_MS = 1000;
/**
 * A shared commit waits this many ticks. An idle tick takes microseconds; a busy one brings more holds to share the
 * commit.
 */
const GATHERING_TICKS = 4;
/** This says whether overlapping reservations of a kind wait a few ticks to share a commit. */
const SHARES_COMMITS: Record<WorkKind, boolean> = { turn: false, completion: true, gateway: false };
const OVERFLOW_NAME = "spend";

/** These are settlements that the store has not taken. */
interface Unflushed {
  readonly settled: readonly number[];
  readonly charges: readonly Charge[];
}

export interface Balance {
  readonly spent: number;
  readonly held: number;
}

/** This is a model call in flight. */
export interface Hold {
  readonly charge: Charge;
  readonly id: number;
  /** This says whether the hold has a row in the store. */
  stored: boolean;
}

/** This is why a hold has no row, if it has none. */
export type Storing = StoreUnavailable | undefined | Promise<StoreUnavailable | undefined>;

const tokensOf = (charge: Charge): number => charge.inputTokens + charge.outputTokens;
const monthOf = (day: string): string => day.slice(0, 7);

/**
 * The ledger keeps what was spent and what is held in memory and ahead of the store, so that a completion never reads
 * it.
 */
export class Ledger {
  readonly #rows: SpendRows;
  readonly #overflow: OverflowFile;
  readonly #tokensByDay = new Map<string, number>();
  readonly #usdByMonth = new Map<string, number>();
  readonly #microUsdByLease = new Map<string, number>();
  readonly #holds = new Set<Hold>();
  /** The unwritten charges are merged by row, so that they stay few however long the store is down. */
  readonly #unwritten = new Map<string, Charge>();
  /** These are the holds that wait to share a commit. */
  #batch: { readonly holds: Hold[]; readonly stored: Storing } | undefined;
  #settled: number[] = [];
  #nextId = 1;
  #timer: NodeJS.Timeout | undefined;

  constructor(rows: SpendRows, overflow: OverflowFile) {
    this.#rows = rows;
    this.#overflow = overflow;
    for (const { day, tokens, usd } of rows.meteredDays()) this.#addSpent(day, tokens, usd);
    for (const { id, spent } of rows.leases()) this.#microUsdByLease.set(id, spent);
    const { settled = [], charges = [] } = overflow.get<Unflushed>(OVERFLOW_NAME) ?? {};
    for (const charge of charges.map(upgradeCharge)) this.settle({ charge, id: 0, stored: false }, charge);
    for (const left of rows.reservations()) {
      this.#nextId = Math.max(this.#nextId, left.id + 1);
      this.settle({ ...left, stored: true }, settled.includes(left.id) ? undefined : left.charge);
    }
    // An interrupted turn has its whole cost before a client can resume or abandon it.
    this.flush();
  }

  dayTokens(day: string): Balance {
    return {
      spent: this.#tokensByDay.get(day) ?? 0,
      held: this.#held((each) => (each.day === day ? tokensOf(each) : 0)),
    };
  }

  monthUsd(day: string): Balance {
    const month = monthOf(day);
    return {
      spent: this.#usdByMonth.get(month) ?? 0,
      held: this.#held((each) => (monthOf(each.day) === month ? each.usd : 0)),
    };
  }

  leaseMicroUsd(id: string): Balance {
    return {
      spent: this.#microUsdByLease.get(id) ?? 0,
      held: this.#held(({ lease }) => (lease?.id === id ? lease.microUsd : 0)),
    };
  }

  /** Returns a session's balance. It reads the store, which a turn may do and a completion may not. */
  sessionTokens(sessionId: string): Balance {
    const own = (charge: Charge): number => (charge.metered && charge.sessionId === sessionId ? tokensOf(charge) : 0);
    const unwritten = [...this.#unwritten.values()].reduce((sum, charge) => sum + own(charge), 0);
    return { spent: this.#rows.sessionTokens(sessionId) + unwritten, held: this.#held(own) };
  }

  /** Takes a hold, which counts against the caps at once. */
  hold(charge: Charge): Hold {
    const hold = { charge, id: this.#nextId++, stored: false };
    this.#holds.add(hold);
    return hold;
  }

  /**
   * Gives a hold its row, without waiting on a lock. Wait for that before sending the call or settling it.
   * While completions overlap, those that arrive together share a commit.
   */
  store(hold: Hold): Storing {
    let sharing = 0;
    for (const { charge } of this.#holds) if (SHARES_COMMITS[charge.work]) sharing++;
    if (sharing < 2) return this.#write([hold]);
    const holds = this.#batch?.holds ?? [];
    holds.push(hold);
    this.#batch ??= { holds, stored: this.#writeSoon(holds) };
    return this.#batch.stored;
  }

  /** Frees a hold, and charges what the call really cost, if anything. It never fails: the store catches up. */
  settle(hold: Hold, charge: Charge | undefined): void {
    this.#holds.delete(hold);
    if (hold.stored) this.#settled.push(hold.id);
    if (charge?.metered) this.#addSpent(charge.day, tokensOf(charge), charge.usd);
    if (charge?.lease) {
      const { id, microUsd } = charge.lease;
      this.#microUsdByLease.set(id, (this.#microUsdByLease.get(id) ?? 0) + microUsd);
    }
    if (charge) {
      const key = `${charge.day} ${charge.work} ${charge.metered} ${charge.sessionId} ${charge.turnId} ${charge.model} ${charge.agent} ${charge.completion?.destination} ${charge.lease?.id}`;
      const earlier = this.#unwritten.get(key);
      this.#unwritten.set(key, earlier ? sum(earlier, charge) : charge);
    }
    this.#timer ??= setTimeout(() => this.flush(), FLUSH_MS).unref();
  }

  /** Returns when the oldest completion began whose charge is not in the store yet, or infinity. */
  oldestUnstoredCompletion(): number {
    const charges = [...[...this.#holds].map(({ charge }) => charge), ...this.#unwritten.values()];
    return Math.min(...charges.map(({ completion }) => completion?.firstAt ?? Number.POSITIVE_INFINITY));
  }

  flush(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    if (this.#settled.length === 0 && this.#unwritten.size === 0) return;
    const charges = [...this.#unwritten.values()];
    if (failureOf(() => this.#rows.settle(this.#settled, charges))) {
      this.#overflow.set(OVERFLOW_NAME, { settled: [...this.#settled], charges } satisfies Unflushed);
      this.#timer = setTimeout(() => this.flush(), RETRY_MS).unref();
      return;
    }
    this.#overflow.set(OVERFLOW_NAME, undefined);
    this.#settled = [];
    this.#unwritten.clear();
  }

  close(): void {
    this.flush();
    clearTimeout(this.#timer);
  }

  #write(holds: readonly Hold[]): StoreUnavailable | undefined {
    const failure = failureOf(() => this.#rows.reserve(holds));
    if (!failure) for (const hold of holds) hold.stored = true;
    return failure;
  }

  async #writeSoon(holds: readonly Hold[]): Promise<StoreUnavailable | undefined> {
    for (let tick = 0; tick < GATHERING_TICKS; tick++) await new Promise((resolve) => setImmediate(resolve));
    this.#batch = undefined;
    return this.#write(holds);
  }

  #held(amount: (charge: Charge) => number): number {
    let total = 0;
    for (const { charge } of this.#holds) if (charge.metered) total += amount(charge);
    return total;
  }

  #addSpent(day: string, tokens: number, usd: number): void {
    this.#tokensByDay.set(day, (this.#tokensByDay.get(day) ?? 0) + tokens);
    this.#usdByMonth.set(monthOf(day), (this.#usdByMonth.get(monthOf(day)) ?? 0) + usd);
  }
}

function sum(a: Charge, b: Charge): Charge {
  return {
    day: a.day,
    model: a.model,
    work: a.work,
    agent: a.agent,
    metered: a.metered,
    requests: a.requests + b.requests,
    inputTokens: a.inputTokens + b.inputTokens,
    outputTokens: a.outputTokens + b.outputTokens,
    cacheReadTokens: a.cacheReadTokens + b.cacheReadTokens,
    cacheWriteTokens: a.cacheWriteTokens + b.cacheWriteTokens,
    unpricedRequests: a.unpricedRequests + b.unpricedRequests,
    estimatedTokens: a.estimatedTokens + b.estimatedTokens,
    usd: a.usd + b.usd,
    sessionId: a.sessionId,
    turnId: a.turnId,
    lease: a.lease && { id: a.lease.id, microUsd: a.lease.microUsd + (b.lease?.microUsd ?? 0) },
    completion: a.completion &&
      b.completion && {
        destination: a.completion.destination,
        unbilled: a.completion.unbilled + b.completion.unbilled,
        firstAt: Math.min(a.completion.firstAt, b.completion.firstAt),
        lastAt: Math.max(a.completion.lastAt, b.completion.lastAt),
      },
  };
}
