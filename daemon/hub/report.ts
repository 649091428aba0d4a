import type { GrantedException } from "../../protocol/hub/grant.ts";
import { MICROS_PER_USD, monthAt } from "../../protocol/hub/values.ts";
import type { HubException, HubStatus } from "../../protocol/methods/status.ts";
import { DAY_MS, moment } from "../../system/clock.ts";
import type { HubTerms } from "../policy/hub-terms.ts";
import { seatReason } from "../policy/validity.ts";
import { quoted } from "./client.ts";
import type { HubDependencies } from "./dependencies.ts";
import type { HubLink } from "./link.ts";

const SIGN_IN_WARNING_MS = 3 * DAY_MS;
const LAST_DATE = 8.64e15;

const FLAGS = {
  forked: "it has seen two histories of this install's trail, or two machines with its key",
  rolled_back: "this install's trail is shorter than the hub's copy",
} as const;

export function hubStatus({ policies, grants, trail }: HubDependencies, link: HubLink, url: string): HubStatus {
  const timed = policies.timed();
  const terms = timed?.hub;
  const grant = terms?.grant;
  const now = grants.now();
  const { upload, sync, lastSyncAt, lastError } = link;
  const lagMs = upload.lagMs();
  return {
    url,
    seat: grant?.seat ?? "none",
    signedSeat: timed !== undefined && timed.inForce.seatsOf(timed.installId).length > 0,
    problem: timed ? seatReason(timed) : policies.current.reason,
    team: terms?.team,
    person: grant?.person ? quoted(grant.person) : undefined,
    grantEndsAt: grant && moment(now.time + terms.endsAt - now.elapsed),
    signInBy: grant?.signInBy ? moment(Math.min(grant.signInBy, LAST_DATE)) : undefined,
    lastSyncAt: lastSyncAt === undefined ? undefined : moment(lastSyncAt),
    lastError,
    flag: grant?.flag ?? undefined,
    exceptions: grant ? grant.exceptions.map((each) => viewOf(each, terms, now.time)) : [],
    shipping: {
      url,
      shipped: upload.shipped,
      pending: Math.max(0, trail.position.seq - upload.shipped),
      lagSecs: Number.isFinite(lagMs) ? Math.floor(lagMs / 1000) : 0,
      lastError: upload.problem ?? lastError ?? sync.trailProblem,
      rejected: 0,
    },
  };
}

export function hubWarnings(
  { policies, grants }: HubDependencies,
  { upload, sync, lastError }: HubLink,
  url: string,
): string[] {
  const terms = policies.hubTerms();
  const grant = terms?.grant;
  const now = grants.now();
  const leftMs = (terms?.endsAt ?? 0) - now.elapsed;
  const signInBy = grant?.seat === "ok" ? grant.signInBy : null;
  return [
    lastError && `The last sync with the hub failed. ${lastError}`,
    sync.bundleProblem && !lastError && `The hub's bundle was rejected. ${sync.bundleProblem}`,
    upload.problem ?? sync.trailProblem,
    grant?.seat === "ok" &&
      leftMs > 0 &&
      leftMs <= (terms?.lifeMs ?? 0) / 2 &&
      `The hub's grant ends at ${moment(now.time + leftMs)}; connect to ${url} before then.`,
    signInBy !== null &&
      signInBy - now.time <= SIGN_IN_WARNING_MS &&
      `Your sign-in at the hub lapses at ${moment(signInBy)}; run \`garrison enrol ${url}\` to sign in again.`,
    grant?.flag &&
      `The hub has flagged this install, because ${FLAGS[grant.flag]}; tell its admin.${sync.trailProblem ? " If this machine was restored from a backup, `garrison trail reset` begins a trail that the hub takes." : ""}`,
  ].filter((warning): warning is string => typeof warning === "string" && warning !== "");
}

/** What the hub calls approved is shown as ended unless the policy lets it count now. */
function viewOf(
  { id, state, rule, microUsd, month }: GrantedException,
  { granted }: HubTerms,
  now: number,
): HubException {
  const lift = granted.exceptions.find((each) => each.id === id);
  const counts = lift !== undefined || (microUsd !== null && month === monthAt(now) && granted.extraUsd > 0);
  return {
    id,
    state: state === "approved" && !counts ? "ended" : state,
    rule: rule === null ? undefined : quoted(rule),
    usd: microUsd === null ? undefined : microUsd / MICROS_PER_USD,
    until: lift && moment(lift.expires),
  };
}
