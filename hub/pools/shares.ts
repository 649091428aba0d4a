import { MICROS_PER_USD, toMicroUsd } from "../../protocol/hub/values.ts";
import type { Published } from "../policies/cache.ts";
import type { InstallRow, LeaseRow, PoolRow } from "../store/tables.ts";
import { ceilingOf } from "./leases.ts";

/** A small team is treated as one of this size, so that its first install does not take half of the pool. */
const FEWEST_HOLDERS = 5;
/** A machine that has spent nothing may hold this much, which is enough for an ordinary request. */
const MACHINE_START = 2 * MICROS_PER_USD;

interface Holder {
  readonly install: InstallRow;
  readonly policy: Published;
  readonly team: string | null;
}

/** Returns how much an install should have in hand when no request needs more. */
export function usualShare(
  holder: Holder,
  { pool, row, cap }: { readonly pool: PoolRow; readonly row: LeaseRow; readonly cap: number },
): number {
  const holders = Math.max(pool.holders, FEWEST_HOLDERS);
  // Half of what is left is shared out, and the other half serves whoever runs low.
  const even = (cap - pool.used) / (2 * holders);
  // Those who came first may be offline with larger shares, so only a part of what is still free is lent.
  const ofFree = (cap - pool.lent + Math.max(0, ceilingOf(row) - row.used)) / holders;
  // A machine in CI is thrown away with its lease, so it gets a larger share only as it spends.
  const earned = holder.install.person_id === null ? Math.max(MACHINE_START, even / holders, row.used) : even;
  return Math.max(0, Math.floor(Math.min(even, ofFree, earned, ownBudget(holder))));
}

/** An install could not spend more than its own budget, so more would only be kept from others. */
function ownBudget({ policy: { parsed }, team }: Holder): number {
  const { usd_per_month, mode } = { ...parsed.budget, ...parsed.teams.find(({ name }) => name === team)?.budget };
  return usd_per_month === undefined || mode === "observe" ? Number.POSITIVE_INFINITY : toMicroUsd(usd_per_month);
}

/** A turn's next request is larger and follows at once, so two more are lent for, from a quarter of what is to spare. */
export function withHeadroom(need: number, available: number): number {
  return need + Math.min(2 * need, Math.floor((available - need) / 4));
}
