import type { CompiledPolicy } from "../../protocol/policy/compiled.ts";
import { needsSeat } from "../../protocol/policy/scopes/effective.ts";
import { DAY_MS, moment } from "../../system/clock.ts";
import type { PolicyClockRecord } from "./clock.ts";
import type { HubTerms } from "./hub-terms.ts";

const WARN_MS = 14 * DAY_MS;

/** This is a policy at a point in its life, as one install sees it. */
export interface TimedPolicy {
  readonly inForce: CompiledPolicy;
  readonly time: Readonly<PolicyClockRecord>;
  readonly installId: string;
  /** This says whether the offline grace applies: a bundle, with a `policy_url`. */
  readonly polled: boolean;
  /** This is present if the policy has a hub. */
  readonly hub: HubTerms | undefined;
}

/**
 * Returns the offline grace that is left. It is negative once the grace has run out, and infinite where there is none.
 */
export function graceLeftMs({ inForce, time, polled }: TimedPolicy): number {
  return polled ? inForce.parsed.offline_grace_secs * 1000 - time.unconfirmedMs : Number.POSITIVE_INFINITY;
}

export function hasExpired({ inForce, time }: TimedPolicy): boolean {
  return time.latest >= (inForce.parsed.expires ?? Number.POSITIVE_INFINITY);
}

export function staleReason(timed: TimedPolicy): string | undefined {
  const { name, expires } = timed.inForce.parsed;
  if (expires !== undefined && hasExpired(timed)) {
    return `The policy "${name}" expired at ${moment(expires)}; ${renewal(timed)}.`;
  }
  if (graceLeftMs(timed) > 0) return undefined;
  return (
    `The policy "${name}" was last confirmed at ${moment(timed.time.confirmedAt)}, and its offline grace has run out; ` +
    "connect to the policy's server and run `garrison policy refresh`."
  );
}

export function seatReason({ inForce, time, installId, hub }: TimedPolicy): string | undefined {
  const { name } = inForce.parsed;
  const seats = inForce.seatsOf(installId);
  const fix = "run `garrison enrol` and send what it prints to the policy's author.";
  if (seats.length === 0 && hub) return hub.problem;
  if (seats.length === 0)
    return needsSeat(inForce.parsed) ? `The policy "${name}" gives this install no seat; ${fix}` : undefined;
  if (seats.some(({ revoked }) => revoked))
    return `The policy "${name}" has revoked this install's seat; if that is a mistake, tell the policy's author.`;
  const ended = seats.find(({ expires }) => expires !== undefined && time.latest >= expires)?.expires;
  return ended === undefined
    ? undefined
    : `This install's seat in the policy "${name}" expired at ${moment(ended)}; ask the policy's author to renew it.`;
}

/** Returns the moments at which work stops or an exception ends, on the scale of `time.latest`. */
export function limitsOf(timed: TimedPolicy): number[] {
  const { inForce, time, installId } = timed;
  const expiries = [inForce.parsed, ...inForce.seatsOf(installId), ...inForce.parsed.exceptions].flatMap(
    ({ expires }) => expires ?? [],
  );
  return [...expiries, time.latest + graceLeftMs(timed)];
}

export function validityWarnings(timed: TimedPolicy): string[] {
  const { inForce, time, installId } = timed;
  const { name, expires, offline_grace_secs } = inForce.parsed;
  const near = (limit: number | undefined): limit is number =>
    limit !== undefined && limit > time.latest && limit - time.latest <= WARN_MS;
  const warnings: string[] = [];
  if (near(expires)) warnings.push(`The policy "${name}" expires at ${moment(expires)}; ${renewal(timed)}.`);
  for (const seat of inForce.seatsOf(installId)) {
    if (near(seat.expires))
      warnings.push(`This install's seat expires at ${moment(seat.expires)}; ask the policy's author to renew it.`);
  }
  const left = graceLeftMs(timed);
  if (left > 0 && left <= (offline_grace_secs * 1000) / 2) {
    warnings.push(
      `The policy's offline grace ends at ${moment(time.lastSeen + left)}; connect to its server and run \`garrison policy refresh\`.`,
    );
  }
  return warnings;
}

function renewal({ polled, hub }: TimedPolicy): string {
  return `get a newer one with \`garrison policy ${polled || hub ? "refresh" : "install FILE"}\``;
}
