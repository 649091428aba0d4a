import type { HubRequest } from "../../protocol/hub/calls.ts";
import type { Lease } from "../../protocol/hub/grant.ts";
import { MICROS_PER_USD, toMicroUsd } from "../../protocol/hub/values.ts";
import type { PoolStatus } from "../../protocol/methods/status.ts";
import type { CompiledPolicy } from "../../protocol/policy/compiled.ts";
import type { Clock } from "../../system/clock.ts";
import type { SpendRows } from "../store/spend.ts";
import { dollars } from "./caps.ts";
import type { Ledger } from "./ledger.ts";

/** Enough for the largest request of this time is kept, or each step of a turn would have to ask for it again. */
const RECENT_MS = 5 * 60_000;
/** That time is this short while the hub asks for everything back, since others are then waiting. */
const RECALLED_MS = 30_000;
/** The hub is asked for more while this many such requests still fit, and what covers one more is not returned. */
const REQUESTS_AHEAD = 2;
/** An output limit that would need more than this part of what the pool has left is lowered, and not borrowed for. */
const LARGEST_WISH = 1 / 20;

const SHORTAGES: Record<NonNullable<Lease["shortage"]>, string> = {
  pool_spent: "the pool is spent, and renews on the 1st, UTC",
  hub_restored: "the hub lends nothing until the team's installs have reported since it was restored; try again later",
  flagged: "the hub lends nothing while it has flagged this install; `garrison status` says more",
};

export interface LeaseSource {
  /** Returns the lease of the last grant. */
  held(): Lease | undefined;
  /** Returns that lease only if it may be spent: it is of the install's own team, and its seat is ok. */
  usable(): Lease | undefined;
}

/** This is the pool of the team that would spend, with the lease that the install has of it. */
export interface Share {
  readonly team: string;
  readonly poolUsd: number;
  readonly lease: Lease | undefined;
}

/** Rounds up, though not for the last digits of a float, so that many small charges never add up to less than they cost. */
export function wholeMicroUsd(usd: number): number {
  return Math.max(0, Math.ceil(usd * MICROS_PER_USD - 1e-6));
}

/** Holds the install to its lease of the team's pool, from memory. Its amounts are whole millionths of a dollar. */
export class Pool {
  /** This is told when the hub should be asked for more. */
  onShort: () => void = () => {};
  readonly #source: LeaseSource;
  readonly #ledger: Ledger;
  readonly #rows: SpendRows;
  readonly #clock: Clock;
  readonly #returned: Map<string, number>;
  #largest = { amount: 0, at: 0 };
  /** This is the largest request that did not fit, or soon would not, and that the hub has not heard of. */
  #toAskFor = 0;

  constructor(source: LeaseSource, ledger: Ledger, rows: SpendRows, clock: Clock) {
    [this.#source, this.#ledger, this.#rows, this.#clock] = [source, ledger, rows, clock];
    this.#returned = new Map(rows.leases().map(({ id, returned }) => [id, returned]));
  }

  shareOf(policy: CompiledPolicy | undefined): Share | undefined {
    const team = policy?.scope.team;
    if (!team?.pool) return undefined;
    const lease = this.#source.usable();
    return { team: team.name, poolUsd: team.pool.usd_per_month, lease: lease?.team === team.name ? lease : undefined };
  }

  /** Returns what is neither spent nor held. */
  left(lease: Lease | undefined): number {
    return lease ? Math.max(0, this.#ceiling(lease) - this.#used(lease)) : 0;
  }

  /** Returns why `wanted` does not fit, if it does not. Zero asks only whether anything is left. */
  shortfall({ team, poolUsd, lease }: Share, wanted: number): string | undefined {
    const left = this.left(lease);
    if (left >= Math.max(1, wanted)) return undefined;
    const pool = `pool of the team "${team}" (${dollars(poolUsd)} a month)`;
    const need = `may need ${inDollars(wanted)}`;
    if (wanted > toMicroUsd(poolUsd))
      return `The ${pool} is smaller than this request, which ${need}; send less, or lower max_output_tokens.`;
    let fix = "the hub is being asked for more, so try again in a moment, and if this goes on, see `garrison status`";
    if (lease?.shortage === "pool_spent")
      fix = "the rest is lent to other installs, and the hub is asking for it back, so try again in a moment";
    else if (lease?.shortage) fix = SHORTAGES[lease.shortage];
    if (lease && lease.poolLeft < Math.max(1, wanted)) fix = SHORTAGES.pool_spent;
    return `This install has ${inDollars(left)} left of what it was lent from the ${pool}${wanted > 0 ? `, and this request ${need}` : ""}; ${fix}.`;
  }

  /** Notes a request that did not fit, and asks for what it needs. */
  noteRefused({ poolUsd }: Share, wanted: number): void {
    if (wanted > toMicroUsd(poolUsd)) return;
    this.#toAskFor = Math.max(this.#toAskFor, wanted, 1);
    this.#noteSize(wanted);
    this.onShort();
  }

  /** Notes what a request would have liked, before its output limit is lowered to fit. */
  noteWish(share: Share, wanted: number): void {
    const { lease } = share;
    if (lease && wanted > this.left(lease) && wanted <= lease.poolLeft * LARGEST_WISH) this.noteRefused(share, wanted);
  }

  /** Notes a reservation, or with zero a settlement, and asks for more before the lease runs out. */
  noteUse(lease: Lease, amount: number): void {
    this.#noteSize(amount);
    const [left, largest] = [this.left(lease), this.#recentLargest()];
    const tight = left < REQUESTS_AHEAD * largest && largest <= lease.poolLeft;
    if (tight) this.#toAskFor = Math.max(this.#toAskFor, largest);
    if (tight || left < lease.keep / 2) this.onShort();
  }

  /** Returns what should be given back now. */
  surplus(): number {
    const lease = this.#source.held();
    if (!lease) return 0;
    const requests = isRecalled(lease) ? 1 : REQUESTS_AHEAD + 1;
    const keep = this.#source.usable() ? Math.max(lease.keep, requests * this.#recentLargest()) : 0;
    const left = this.left(lease);
    return left > 2 * keep ? left - keep : 0;
  }

  /** Gives back the surplus, and returns what to tell the hub. It names only what is on disk as returned. */
  async report(): Promise<Pick<HubRequest<"sync">, "lease" | "need">> {
    const lease = this.#source.held();
    if (!lease) return { lease: null, need: this.#toAskFor };
    const { id } = lease;
    const [before, surplus] = [this.#returnedOf(lease), this.surplus()];
    this.#returned.set(id, before + surplus);
    if (surplus > 0 && !(await this.#rows.lowerLease(id, before + surplus))) this.#returned.set(id, before);
    return {
      lease: { id, used: this.#used(lease), returned: this.#returnedOf(lease) },
      need: Math.max(this.#toAskFor, this.#foreseenNeed(lease)),
    };
  }

  /** Says whether the hub lent less than a recent request needs, though others may yet give that much back. */
  awaitsReturns(): boolean {
    const lease = this.#source.usable();
    return Boolean(lease?.shortage && this.#foreseenNeed(lease) > 0);
  }

  /** Notes that the hub has answered a report with this need. */
  answered(need: number): void {
    if (this.#toAskFor <= need) this.#toAskFor = 0;
  }

  status({ team, poolUsd, lease }: Share): PoolStatus {
    const { spent = 0, held = 0 } = lease ? this.#ledger.leaseMicroUsd(lease.id) : {};
    const usd = (amount: number): number => amount / MICROS_PER_USD;
    return {
      team,
      cap: poolUsd,
      left: lease ? usd(lease.poolLeft) : null,
      lease: { cap: usd(lease ? this.#ceiling(lease) : 0), spent: usd(spent), held: usd(held) },
    };
  }

  warnings({ team, poolUsd, lease }: Share): string[] {
    if (!lease || lease.poolLeft > toMicroUsd(poolUsd) / 5) return [];
    return [
      `The pool of the team "${team}" has ${inDollars(lease.poolLeft)} left of ${dollars(poolUsd)}; it renews on the 1st, UTC.`,
    ];
  }

  #ceiling(lease: Lease): number {
    return Math.max(0, lease.lent - this.#returnedOf(lease));
  }

  #returnedOf({ id, returned }: Lease): number {
    return Math.max(returned, this.#returned.get(id) ?? 0);
  }

  #used({ id }: Lease): number {
    const { spent, held } = this.#ledger.leaseMicroUsd(id);
    return spent + held;
  }

  /** Returns the size of the largest recent request, if another like it would not fit once those in flight have ended. */
  #foreseenNeed(lease: Lease): number {
    const largest = this.#recentLargest();
    const unspent = this.#ceiling(lease) - this.#ledger.leaseMicroUsd(lease.id).spent;
    return unspent < largest && largest <= lease.poolLeft ? largest : 0;
  }

  #noteSize(amount: number): void {
    const largest = this.#recentLargest();
    if (amount >= largest / 2) this.#largest = { amount: Math.max(amount, largest), at: this.#clock() };
  }

  #recentLargest(): number {
    const recentMs = isRecalled(this.#source.held()) ? RECALLED_MS : RECENT_MS;
    return Math.abs(this.#clock() - this.#largest.at) < recentMs ? this.#largest.amount : 0;
  }
}

function isRecalled(lease: Lease | undefined): boolean {
  return lease?.keep === 0 && lease.shortage === null;
}

function inDollars(microUsd: number): string {
  return dollars(microUsd / MICROS_PER_USD);
}
