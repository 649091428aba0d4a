import type { HubRequest } from "../../protocol/hub/calls.ts";
import type { Lease, SeatState } from "../../protocol/hub/grant.ts";
import { monthAt, toMicroUsd } from "../../protocol/hub/values.ts";
import type { Change } from "../change.ts";
import type { Succession } from "../installs/holder.ts";
import type { Receipt } from "../installs/receipt.ts";
import type { Published } from "../policies/cache.ts";
import type { InstallRow, LeaseRow, PoolRow } from "../store/tables.ts";
import { ceilingOf, changeLease, findLease, openLease, readPool } from "./leases.ts";
import { unreportedSinceRestore } from "./restore.ts";
import { usualShare, withHeadroom } from "./shares.ts";

/** For this long after a recall, an install that is not spending keeps nothing. */
const RECALL_MS = 60_000;
/** A recall makes a whole team sync, so recalls are this far apart for each of its installs. */
const RECALL_GAP_MS = 50;
const SHORTEST_RECALL_GAP_MS = 1000;
const LENDING_TRIES = 3;

export interface Renewal {
  readonly install: InstallRow;
  readonly succession: Succession;
  readonly request: HubRequest<"sync">;
  readonly receipt: Receipt | undefined;
  readonly policy: Published;
  readonly seat: SeatState;
  readonly team: string | null;
  readonly restoredAt: number | null;
}

export interface Loan {
  readonly row: LeaseRow | null;
  readonly lease: Lease | null;
  readonly lent: boolean;
}

/** Takes an install's report on its lease, and lends it more if it is running low. It changes `install.lease_id`. */
export async function renewLease(change: Change, renewal: Renewal): Promise<Loan> {
  const { install, policy, seat, team } = renewal;
  const usd = policy.parsed.teams.find(({ name }) => name === team)?.pool?.usd_per_month;
  const month = monthAt(change.now);
  let { row, spending } = await takeReport(change, renewal);
  // The hub's clock may have been set back, or lag behind another's.
  if (row && (row.team !== team || row.month < month)) row = await closeLease(change, row);
  if (!row && team !== null && usd !== undefined && seat === "ok" && install.flag !== "forked")
    row = await openLease(change, { install_id: install.id, team, month });
  install.lease_id = row?.id ?? null;
  if (!row || usd === undefined) return { row: row ?? null, lease: null, lent: false };
  const { lease, lent } = await topUp(change, renewal, { row, spending, cap: toMicroUsd(usd) });
  return { row: { ...row, lent: lease.lent }, lease, lent };
}

/** What was lent may have been spent offline, so a lease that ends counts as spent. */
async function closeLease(change: Change, row: LeaseRow): Promise<undefined> {
  await changeLease(change, row, { used: Math.max(row.used, ceilingOf(row)) });
  return undefined;
}

async function takeReport(change: Change, renewal: Renewal): Promise<{ row: LeaseRow | undefined; spending: boolean }> {
  const { install, succession, request, receipt } = renewal;
  let row = install.lease_id === null ? undefined : await findLease(change.db, install.lease_id);
  // A holder that has forgotten replies has forgotten spend too, so it gets no second use of the lease.
  if (row && succession === "behind") row = await closeLease(change, row);
  if (succession === "ahead" && receipt?.lease) row = await recoverLease(change, row, receipt.lease);
  const report = request.lease;
  if (!row || report?.id !== row.id) return { row, spending: false };
  const returned = Math.min(row.lent, Math.max(row.returned, report.returned));
  return { row: await changeLease(change, row, { returned, used: report.used }), spending: report.used !== row.used };
}

/** Charges the pool with what a restored hub has forgotten that it lent, whatever the cap. */
async function recoverLease(change: Change, stored: LeaseRow | undefined, known: LeaseRow): Promise<LeaseRow> {
  if (stored && stored.id !== known.id) await closeLease(change, stored);
  const row = (await findLease(change.db, known.id)) ?? (await openLease(change, known));
  return changeLease(change, row, {
    lent: Math.max(row.lent, known.lent),
    returned: Math.max(row.returned, known.returned),
  });
}

interface Holding {
  readonly row: LeaseRow;
  readonly spending: boolean;
  readonly cap: number;
}

async function topUp(change: Change, renewal: Renewal, holding: Holding): Promise<{ lease: Lease; lent: boolean }> {
  const { install, seat, request } = renewal;
  const { cap, spending } = holding;
  let { row } = holding;
  let pool = await readPool(change.db, row);
  const unspent = (): number => ceilingOf(row) - row.used;
  const need = seat === "ok" ? request.need : 0;
  const idle = seat !== "ok" || (change.now - pool.recalled_at < RECALL_MS && !spending && need === 0);
  const usual = idle ? 0 : usualShare(renewal, { pool, row, cap });
  const low = (): boolean => unspent() < Math.max(need, usual / 2);

  const wantsMore = low() || unspent() < 2 * need;
  let shortage: Lease["shortage"] = null;
  if (wantsMore && install.flag === "forked") shortage = "flagged";
  else if (
    wantsMore &&
    (await unreportedSinceRestore(change, renewal.policy, renewal.restoredAt, row.team, install.id)) > 0
  )
    shortage = "hub_restored";
  for (let tries = 0; wantsMore && !shortage && tries < LENDING_TRIES; tries++) {
    const free = cap - pool.lent;
    const available = unspent() + free;
    // Part of a need would be of no use, and would only be kept from others.
    const roomy = need <= available ? withHeadroom(need, available) : 0;
    const more = Math.min(Math.max(roomy, usual) - unspent(), free);
    if (more <= 0 || !(low() || unspent() < (need + roomy) / 2)) break;
    row = await changeLease(change, row, { lent: row.lent + more }, cap);
    pool = await readPool(change.db, row);
  }
  if (!shortage && low()) {
    shortage = "pool_spent";
    if (need > 0 && cap - pool.used >= need) await recall(change, pool);
  }
  // An install that cannot have more must not keep asking for it.
  const keep = Math.min(Math.max(need, usual), shortage ? Math.max(0, unspent()) : Number.POSITIVE_INFINITY);
  const { id, team, month, lent, returned } = row;
  const lease = { id, team, month, lent, returned, keep, pool: cap, poolLeft: Math.max(0, cap - pool.used), shortage };
  return { lease, lent: lent > holding.row.lent };
}

/** Asks a team's installs to return what they are not using. */
async function recall({ db, now, wake }: Change, { team, month, holders }: PoolRow): Promise<void> {
  const due = await db
    .updateTable("pools")
    .set({ recalled_at: now })
    .where("team", "=", team)
    .where("month", "=", month)
    .where("recalled_at", "<", now - Math.max(holders * RECALL_GAP_MS, SHORTEST_RECALL_GAP_MS))
    .returning("team")
    .executeTakeFirst();
  if (due) wake(`team:${team}`);
}
