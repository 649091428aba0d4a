import type { HubException, HubStatus, PoolStatus } from "../../protocol/methods/status.ts";
import { describeCap, dollars } from "./status-text.ts";

const MAX_EXCEPTIONS_SHOWN = 8;

export function describeHub({ url, seat, signedSeat, grantEndsAt, lastSyncAt, signInBy }: HubStatus): string {
  return [
    url,
    seat === "ok" ? `grant until ${grantEndsAt}` : seat === "none" ? "no grant" : seat,
    signedSeat && "signed seat",
    lastSyncAt === undefined ? "no sync since the daemon started" : `last sync ${lastSyncAt}`,
    seat === "ok" && signInBy && `sign in again by ${signInBy}`,
  ]
    .filter(Boolean)
    .join(", ");
}

function describePool({ cap, left, lease }: PoolStatus): string {
  if (left === null) return `${dollars(cap)} a month for the team; the hub has lent this install none`;
  return `${dollars(left)} of ${dollars(cap)} left for the team; this install has spent ${describeCap(lease, dollars)} lent`;
}

/** Returns the rows of status that an install has only with a hub. */
export function hubRows(hub: HubStatus | undefined, pool: PoolStatus | undefined): [string, string][] {
  const exceptions = hub?.exceptions.filter(({ state }) => state !== "ended").slice(0, MAX_EXCEPTIONS_SHOWN) ?? [];
  const rows = exceptions.map((each, index): [string, string] => [
    index === 0 ? "Exceptions" : "",
    describeException(each),
  ]);
  if (hub) rows.unshift(["Hub", describeHub(hub)]);
  if (pool) rows.unshift(["Pool", describePool(pool)]);
  return rows;
}

function describeException({ id, state, rule, usd = 0, until }: HubException): string {
  return `${id}: ${rule === undefined ? `${dollars(usd)} more` : `rule ${rule}`}, ${state}${until ? ` until ${until}` : ""}`;
}
