import type { KeyObject } from "node:crypto";
import type { Grant, GrantedException, Lease, SeatState } from "../../protocol/hub/grant.ts";
import { isSigned, keyFromText, type Signed } from "../../protocol/hub/signed.ts";
import { MICROS_PER_USD, monthAt } from "../../protocol/hub/values.ts";
import type { CompiledPolicy } from "../../protocol/policy/compiled.ts";
import type { Policy } from "../../protocol/policy/schema.ts";
import type { Granted } from "../../protocol/policy/scopes/effective.ts";
import { exceptionSecsOf } from "../../protocol/policy/scopes/granted.ts";
import { moment } from "../../system/clock.ts";
import type { HeldGrant, Instant } from "./grants.ts";

const NOTHING: Granted = { exceptions: [], extraUsd: 0 };

type Hub = NonNullable<Policy["hub"]>;

/** This is the install, as a grant must name it and as the config binds it. */
export interface Grantee {
  readonly installId: string;
  /** This is its public key, as the hub's documents have it. */
  readonly key: string;
  readonly roots: readonly KeyObject[];
}

/** This is what the hub's last grant is worth under the signed policy, at one moment. */
export interface HubTerms {
  /** This is absent unless a key of the policy signed it for this install. */
  readonly grant: Grant | undefined;
  /** This says why the grant gives no seat. A signed seat makes it moot. */
  readonly problem: string | undefined;
  /** This is the team of the signed seat, or without one the grant's. */
  readonly team: string | undefined;
  readonly granted: Granted;
  readonly lease: Lease | undefined;
  readonly lifeMs: number;
  /** The grant ends at this count of elapsed time. */
  readonly endsAt: number;
  /** At this count, the grant or an exception ends. */
  readonly changesAt: number;
}

/** Returns why a grant does not count under a policy's `[hub]`, as a clause, if it does not. */
export function grantFault(signed: Signed, grant: Grant, hub: Hub, { key, roots }: Grantee): string | undefined {
  const keys = hub.keys.map(keyFromText);
  if (!isSigned("grant", signed, keys)) return "no key in the policy's [hub] signed it";
  const ownKeys = keys.filter((each) => !roots.some((root) => root.equals(each)));
  if (ownKeys.length < keys.length && !isSigned("grant", signed, ownKeys))
    return "its key is listed under [trust] too, and no key may sign both policies and grants";
  if (grant.hub !== hub.url) return "it is from another hub than the policy names";
  return grant.key === key ? undefined : "it is for another install";
}

export function hubTerms(
  policy: CompiledPolicy,
  hub: Hub,
  last: HeldGrant | undefined,
  to: Grantee,
  now: Instant,
): HubTerms {
  const fault = last && grantFault(last.signed, last.grant, hub, to);
  const seated = policy.seatsOf(to.installId).length > 0;
  const enrol = `run \`garrison enrol ${hub.url}\``;
  if (!last || fault) {
    const problem = fault
      ? `The hub's last grant no longer counts, because ${fault}; connect to the hub, or ${enrol}.`
      : `The policy "${policy.identity.name}" needs a grant from its hub, and this install has none; ${enrol}.`;
    const none = { grant: undefined, granted: NOTHING, lease: undefined, lifeMs: 0, endsAt: 0 };
    return { ...none, problem, team: policy.teamOf(to.installId), changesAt: Number.POSITIVE_INFINITY };
  }

  const { grant, since } = last;
  const { teams } = policy.parsed;
  const grantedTeam = teams.find(({ name }) => name === grant.team)?.name;
  const team = seated ? policy.teamOf(to.installId) : grantedTeam;
  const lifeMs = Math.min(grant.lifeSecs, hub.grant_secs) * 1000;
  const endsAt = since.elapsed + lifeMs;
  let problem = seatProblems(enrol)[grant.seat];
  if (grantedTeam === undefined && (teams.length > 0 || grant.team !== null))
    problem ??= `The hub's grant names no team of the policy "${policy.identity.name}"; tell the hub's admin.`;
  if (now.elapsed >= endsAt)
    problem ??= `The hub's grant ended at ${moment(since.time + lifeMs)}; connect to ${hub.url}, and \`garrison status\` will show whether it answers.`;

  const approved = grant.seat === "ok" ? grant.exceptions.filter(({ state }) => state === "approved") : [];
  const lifts = approved
    .flatMap((each) => liftOf(policy.parsed, team, each, last) ?? [])
    .filter((each) => now.elapsed < each.endsAt);
  const extra = approved.reduce((sum, each) => sum + (each.month === monthAt(now.time) ? (each.microUsd ?? 0) : 0), 0);
  return {
    ...{ grant, problem, team, lifeMs, endsAt },
    granted: {
      exceptions: lifts.map(({ id, rule, expires }) => ({ id, rule, expires, install: to.installId })),
      extraUsd: Math.min(extra / MICROS_PER_USD, hub.max_extra_usd),
    },
    lease: grant.seat === "ok" && grant.lease && grant.lease.team === team ? grant.lease : undefined,
    changesAt: Math.min(...[endsAt, ...lifts.map((each) => each.endsAt)].filter((at) => at > now.elapsed)),
  };
}

/** An exception lasts no longer than its rule allows, from when it was first seen, whatever end the hub gives it later. */
function liftOf(
  policy: Policy,
  team: string | undefined,
  { id, rule, expires }: GrantedException,
  { sightings }: HeldGrant,
): { id: string; rule: string; expires: number; endsAt: number } | undefined {
  const seen = sightings.find((each) => each.id === id);
  if (!seen || rule === null || expires === null) return undefined;
  const ms = Math.min(exceptionSecsOf(policy, team, rule) * 1000, expires - seen.time);
  return { id, rule, expires: seen.time + ms, endsAt: seen.elapsed + ms };
}

function seatProblems(enrol: string): Record<SeatState, string | undefined> {
  return {
    ok: undefined,
    pending: `This install is pending at the hub, because none of your groups has a team; ask the hub's admin, and then ${enrol}.`,
    lapsed: `Your sign-in at the hub has lapsed; ${enrol} to sign in again.`,
    revoked: "The hub has revoked this install's seat; if that is a mistake, tell the hub's admin.",
  };
}
