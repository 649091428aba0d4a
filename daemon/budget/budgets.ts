import { MICROS_PER_USD } from "../../protocol/hub/values.ts";
import type { BudgetStatus } from "../../protocol/methods/status.ts";
import type { UsageResult } from "../../protocol/methods/usage.ts";
import type { CompiledPolicy } from "../../protocol/policy/compiled.ts";
import { highestPrice, priceInDollars } from "../../protocol/policy/endpoints.ts";
import { type Clock, DAY_MS } from "../../system/clock.ts";
import { NO_USAGE, totalTokens, type Usage } from "../conversation/usage.ts";
import type { OverflowFile } from "../store/overflow-file.ts";
import type { Charge, SpendRows } from "../store/spend.ts";
import { type CapName, capsFor, extraAdvice, type Need, nearlySpent, shortfall } from "./caps.ts";
import { Ledger, type Storing } from "./ledger.ts";
import { type LeaseSource, Pool, type Share, wholeMicroUsd } from "./pool.ts";
import { BILLING, billedSession, charge, dayOf, endpointOf, type Spender } from "./spender.ts";

const NO_NEED: Need = { tokens: 0, usd: 0 };

export interface Overrun {
  readonly rule: CapName | "pool";
  readonly reason: string;
}

export interface BudgetCheck {
  readonly overruns: readonly Overrun[];
  /** This is false when the budget is only observed. */
  readonly enforced: boolean;
}

interface CapsFound extends BudgetCheck {
  readonly capped: boolean;
  /** An enforced cap applies, so work depends on the store. */
  readonly needsStore: boolean;
  readonly share?: Share | undefined;
}

export interface Reservation {
  /** Wait for this before sending or settling. It gives a failure only if a cap needs the store. */
  readonly stored: Storing;
  /**
   * Settles the reservation and returns the dollars. Call it once, with what the call cost if it cost anything, and
   * with whether it was sent.
   */
  settle(usage: Usage | undefined, sent?: boolean): number;
}

/** Applies the budget of each piece of work's policy to the ledger. */
export class Budgets {
  readonly pool: Pool;
  readonly #rows: SpendRows;
  readonly #clock: Clock;
  readonly #ledger: Ledger;
  /** This holds the last request of each kind that did not fit. Status asks about one like it. */
  readonly #turnedAway = new Map<Spender["kind"], Need>();
  /** These are the destinations of completions that the stored totals already name. */
  readonly #onRecord = new Set<string>();
  #today = { number: Number.NaN, name: "" };

  constructor(rows: SpendRows, overflow: OverflowFile, leases: LeaseSource, clock: Clock) {
    this.#rows = rows;
    this.#clock = clock;
    this.#ledger = new Ledger(rows, overflow);
    this.pool = new Pool(leases, this.#ledger, rows, clock);
  }

  /**
   * Says whether anything is left. Except for a completion, which is about to find out, it also asks whether the store
   * would take a reservation.
   */
  check(spender: Spender): BudgetCheck {
    const { session, kind } = spender;
    const found = this.#checkCaps(spender, session ? NO_NEED : (this.#turnedAway.get(kind) ?? NO_NEED));
    if (session && !BILLING[kind].durable) return found;
    const failure = found.needsStore && this.#rows.writeFailure();
    if (failure) throw failure;
    return found;
  }

  /**
   * Checks the caps and takes the hold in one synchronous step. It throws `StoreUnavailable` if a session's spend
   * cannot be read. A completion gives the `destination` under which its totals are sealed.
   */
  reserve(spender: Spender, most: Usage, destination?: string): BudgetCheck & { readonly reservation?: Reservation } {
    const endpoint = endpointOf(spender);
    if (!endpoint) return { overruns: [], enforced: true, reservation: { stored: undefined, settle: () => 0 } };
    const need = { tokens: totalTokens(most), usd: highestPrice(endpoint, most) };
    const found = this.#checkCaps(spender, need);
    if (found.enforced && found.overruns.length > 0) {
      this.#turnedAway.set(spender.kind, need);
      return found;
    }
    this.#turnedAway.delete(spender.kind);

    const day = this.#day();
    const now = this.#clock();
    const completion = destination === undefined ? undefined : { destination, unbilled: 0, firstAt: now, lastAt: now };
    const lease = found.share?.lease;
    const leased = (cost: Charge): Charge =>
      lease ? { ...cost, lease: { id: lease.id, microUsd: wholeMicroUsd(cost.usd) } } : cost;
    const hold = this.#ledger.hold(leased({ ...charge(spender, endpoint, day, most, completion), usd: need.usd }));
    if (lease) this.pool.noteUse(lease, wholeMicroUsd(need.usd));
    // The first completion to go somewhere is stored before it leaves, so that no kill hides a destination.
    const first = destination !== undefined && !this.#onRecord.has(destination);
    const storing = found.capped || first || BILLING[spender.kind].durable ? this.#ledger.store(hold) : undefined;
    // With no cap, or one that is only observed, spend is still recorded, but work does not depend on that.
    const stored = found.needsStore ? storing : Promise.resolve(storing).then(() => undefined);
    const settle = (usage: Usage | undefined, sent: boolean = false): number => {
      let cost = usage && leased(charge(spender, endpoint, day, usage, completion));
      if (sent && completion)
        cost ??= {
          ...charge(spender, endpoint, day, NO_USAGE, { ...completion, unbilled: 1 }),
          requests: 0,
          unpricedRequests: 0,
        };
      this.#ledger.settle(hold, cost);
      if (lease) this.pool.noteUse(lease, 0);
      if (first && cost) this.#onRecord.add(destination);
      if (BILLING[spender.kind].durable) this.#ledger.flush();
      return cost?.usd ?? 0;
    };
    return { overruns: found.overruns, enforced: found.enforced, reservation: { stored, settle } };
  }

  /**
   * Returns how many output tokens would still fit under every enforced cap, beside `input` tokens. If the lease has no
   * room for the `wanted` ones, the hub is asked for more. It throws as `reserve` does.
   */
  outputRoom(spender: Spender, input: number, wanted: number): number {
    const budget = spender.policy?.parsed.budget;
    const endpoint = endpointOf(spender);
    if (!budget || !endpoint?.metered) return Number.POSITIVE_INFINITY;
    const perToken = priceInDollars(endpoint, { input: 0, output: 1 });
    const roomIn = (usd: number): number =>
      perToken > 0 ? (usd - highestPrice(endpoint, { input, output: 0 })) / perToken : Number.POSITIVE_INFINITY;
    const caps = budget.mode === "enforce" ? capsFor(budget, this.#ledger, this.#day(), billedSession(spender)) : [];
    const rooms = caps.map(({ name, cap, spent, held }) =>
      name === "usd_per_month" ? roomIn(cap - spent - held) : cap - spent - held - input,
    );
    const share = this.pool.shareOf(spender.policy);
    if (share) {
      const output = Math.min(wanted, ...rooms);
      this.pool.noteWish(share, wholeMicroUsd(highestPrice(endpoint, { input, output })));
      rooms.push(roomIn(this.pool.left(share.lease) / MICROS_PER_USD));
    }
    return Math.floor(Math.min(...rooms));
  }

  status(policy: CompiledPolicy | undefined): BudgetStatus {
    const budget = policy?.parsed.budget;
    const share = this.pool.shareOf(policy);
    return {
      mode: budget?.mode ?? "enforce",
      tokensToday: { cap: budget?.tokens_per_day ?? null, ...this.#ledger.dayTokens(this.#day()) },
      usdThisMonth: { cap: budget?.usd_per_month ?? null, ...this.#ledger.monthUsd(this.#day()) },
      tokensPerSession: budget?.tokens_per_session ?? null,
      pool: share && this.pool.status(share),
    };
  }

  warnings(policy: CompiledPolicy | undefined): string[] {
    const budget = policy?.parsed.budget;
    const caps = budget ? capsFor(budget, this.#ledger, this.#day(), null) : [];
    const share = this.pool.shareOf(policy);
    return [...caps.flatMap((cap) => nearlySpent(cap) ?? []), ...(share ? this.pool.warnings(share) : [])];
  }

  usage(policy: CompiledPolicy | undefined, days: number): UsageResult {
    this.#ledger.flush();
    return { budget: this.status(policy), rows: this.#rows.since(dayOf(this.#clock() - (days - 1) * DAY_MS)) };
  }

  /** Stores what completions have cost, before their totals are taken. It returns up to when the totals are whole. */
  cutOffCompletions(): number {
    this.#ledger.flush();
    this.#onRecord.clear();
    return Math.min(this.#clock(), this.#ledger.oldestUnstoredCompletion());
  }

  close(): void {
    this.#ledger.close();
  }

  #checkCaps(spender: Spender, need: Need): CapsFound {
    const { policy } = spender;
    const enforced = policy?.parsed.budget.mode !== "observe";
    if (!policy || !endpointOf(spender)?.metered) return { overruns: [], enforced, capped: false, needsStore: false };
    const caps = capsFor(policy.parsed.budget, this.#ledger, this.#day(), billedSession(spender));
    const overruns: Overrun[] = [];
    for (const cap of caps) {
      const reason = shortfall(cap, need);
      if (reason !== undefined) overruns.push({ rule: cap.name, reason: reason + extraAdvice(policy, cap, need) });
    }
    const found = { overruns, enforced, capped: caps.length > 0, needsStore: enforced && caps.length > 0 };
    const share = this.pool.shareOf(policy);
    if (!share || (enforced && overruns.length > 0)) return found;

    // A pool is the team's, so it holds even where the install's own budget is only observed.
    const wanted = wholeMicroUsd(need.usd);
    const reason = this.pool.shortfall(share, wanted);
    if (reason === undefined) return { ...found, capped: true, needsStore: true, share };
    if (spender.session) this.pool.noteRefused(share, wanted);
    return { overruns: [{ rule: "pool", reason }], enforced: true, capped: true, needsStore: true };
  }

  #day(): string {
    const number = Math.floor(this.#clock() / DAY_MS);
    if (number !== this.#today.number) this.#today = { number, name: dayOf(number * DAY_MS) };
    return this.#today.name;
  }
}
