import type { KeyObject } from "node:crypto";
import type { HubReply, HubRequest } from "../../protocol/hub/calls.ts";
import type { Grant } from "../../protocol/hub/grant.ts";
import { signDocument } from "../../protocol/hub/signed.ts";
import { type Change, change } from "../change.ts";
import { grantedExceptions, takeAsks } from "../exceptions/asks.ts";
import { HubFailure } from "../failure.ts";
import type { Hub } from "../hub.ts";
import { findPerson } from "../people/people.ts";
import { type Published, policyFor } from "../policies/cache.ts";
import { recoverPolicy } from "../policies/publish.ts";
import { renewLease } from "../pools/renew.ts";
import { noteRestore } from "../pools/restore.ts";
import { readHead } from "../store/queries.ts";
import type { InstallRow, PersonRow, Tables } from "../store/tables.ts";
import { type Batch, readBatch } from "../trails/batch.ts";
import { type Ingested, ingest } from "../trails/ingest.ts";
import { latestTrail, originOf } from "../trails/stored-trail.ts";
import { challengeFor, type Succession, successionOf, takeOver } from "./holder.ts";
import { type Receipt, readReceipt, stampReceipt } from "./receipt.ts";
import { recoverInstall } from "./recover.ts";
import { installIdOf, lockInstall, machineIn, storeInstall } from "./rows.ts";
import { grantSecs, seatOf } from "./seat.ts";

type Granted = Extract<HubReply<"sync">, { status: "granted" }>;

/** This is all that is known of a sync before its transaction begins. */
interface Sync {
  readonly id: string;
  readonly request: HubRequest<"sync">;
  readonly receipt: Receipt | undefined;
  readonly batch: Batch | string | undefined;
  /** The head is read before anything else, so that later news has a higher tick. */
  readonly head: Tables["head"];
  readonly policy: Published;

  readonly judgedBy: Receipt["policy"];
}

/** Answers a sync. Every step can be repeated, so a request whose reply was lost gets the same again. */
export async function sync(hub: Hub, request: HubRequest<"sync">, key: KeyObject): Promise<HubReply<"sync">> {
  const id = installIdOf(key);
  const receipt = readReceipt(hub.keys, id, request.token);
  if (receipt && request.bundle !== undefined) await recoverPolicy(hub, request.bundle, receipt.policy);
  const head = await readHead(hub.db);
  const policies = await hub.policies.list(head);
  const lost =
    receipt &&
    receipt.policy.version > (policies[0]?.version ?? -1) &&
    receipt.policy.checksum === request.policy?.checksum;
  // A grant by an older policy might name a team that the install's own lacks, so the bundle is asked for first.
  if (lost && request.bundle === undefined) return { status: "challenge", challenge: "", sendBundle: true };
  const summary = policyFor(policies, id, request.policy?.checksum);
  const policy = await hub.policies.load(summary);
  const batch = request.trail ? readBatch(request.trail, key) : undefined;
  const percent = summary.halted_at === null ? summary.percent : 1;
  const judgedBy = { version: policy.version, checksum: policy.checksum, percent };
  const known = { id, request, receipt, batch, head, policy, judgedBy };

  const outcome = await change(hub, (change) => answer(hub, change, known));
  if (typeof outcome === "string") return { status: "challenge", challenge: outcome };
  const { grant, lent, ...rest } = outcome;
  if (lent) hub.onLent();
  const isNewer = policy.version > (request.policy?.version ?? -1);
  // A signed seat outranks a grant, so a revoked install that has one still needs the policy that takes it away.
  const held = policies.find(({ checksum }) => checksum === request.policy?.checksum);
  const isSeated = async (): Promise<boolean> =>
    policy.seats.has(request.install) ||
    (held !== undefined && (await hub.policies.load(held)).seats.has(request.install));
  const bundle = isNewer && (grant.seat !== "revoked" || (await isSeated())) ? policy.bundle : undefined;
  return { status: "granted", grant: signDocument("grant", grant, hub.keys.grant), bundle, ...rest };
}

/** Returns the grant with what goes beside it, or else a challenge. */
async function answer(
  hub: Hub,
  change: Change,
  known: Sync,
): Promise<string | (Pick<Granted, "cosigned" | "trailProblem" | "declined"> & { grant: Grant; lent: boolean })> {
  const { request, receipt, head, policy } = known;
  const { db, now } = change;
  const found = await identify(hub, change, known);
  if (typeof found === "string") return found;
  const { install, succession } = found;

  const person = install.person_id === null ? undefined : await findPerson(db, install.person_id);
  const { group, ...seating } = seatOf(hub.config, policy, { install, person, now });
  const { seat, team } = seating;
  const evidence = await takeEvidence(hub, change, known, found);
  const restoredAt = receipt && succession === "ahead" && receipt.at > (head.restored_at ?? 0) ? now : head.restored_at;
  const loan = await renewLease(change, { install, succession, request, receipt, policy, seat, team, restoredAt });
  const declined = await takeAsks(change, { install, seat, team, policy, asks: request.asks });
  if (restoredAt !== head.restored_at) await noteRestore(change, "An install holds a reply that the database lacks.");

  if (succession !== "repeated") install.syncs++;
  const contact = { request_id: request.id, last_seen: now, silent_at: now + grantSecs(policy) * 1000 };
  await storeInstall(change, { ...install, ...machineIn(request), ...contact, seat, team });
  const token = stampReceipt(hub.keys, {
    install: install.id,
    request: request.id,
    syncs: install.syncs,
    at: now,
    tick: head.tick,
    team,
    revoked: install.revoked_at !== null || (person !== undefined && person.revoked_at !== null),
    tokenTeam: install.token_team,
    person: person ? personInReceipt(person, group) : null,
    policy: known.judgedBy,
    lease: loan.row,
  });
  const grant: Grant = {
    hub: hub.config.url,
    key: request.key,
    request: request.id,
    token,
    person: install.person_id,
    ...seating,
    policy: policy.checksum,
    lease: loan.lease,
    exceptions: await grantedExceptions(change, install.id),
    trail: evidence.trail ? { origin: originOf(evidence.trail), size: evidence.trail.size } : null,
    flag: install.flag,
  };
  return { grant, lent: loan.lent, cosigned: evidence.cosigned, trailProblem: evidence.problem, declined };
}

interface Identified {
  readonly install: InstallRow;
  readonly succession: Succession;
}

/** Returns the install's locked row, or a challenge if the request may be a recording. */
async function identify(
  { keys, config }: Hub,
  change: Change,
  { id, request, receipt }: Sync,
): Promise<Identified | string> {
  const install = await lockInstall(change, id);
  const succession = install ? successionOf(install, request, receipt) : "ahead";
  if (receipt && succession === "ahead")
    return { install: await recoverInstall(change, install, machineIn(request), receipt), succession };
  if (!install)
    throw new HubFailure("forbidden", `This install is not enrolled. Run \`garrison enrol ${config.url}\`.`);
  if (succession === "behind") {
    const challenge = challengeFor(keys, install, request.id);
    if (request.challenge !== challenge) return challenge;
    takeOver(change, install, request);
  }
  return { install, succession };
}

/** Evidence is taken whatever the seat, since a revoked install's last entries are those that matter most. */
async function takeEvidence(
  { keys }: Hub,
  change: Change,
  { batch }: Sync,
  { install, succession }: Identified,
): Promise<Ingested> {
  const latest = await latestTrail(change.db, install.id);
  if (typeof batch !== "object") return { trail: latest, problem: batch };
  return ingest(change, keys, { install, latest, batch, repeated: succession === "repeated" });
}

function personInReceipt(
  { id, issuer, subject, name, email, signed_in_at }: PersonRow,
  group: string | undefined,
): Receipt["person"] {
  return {
    id,
    issuer,
    subject,
    name,
    email,
    groups: group === undefined ? [] : [group],
    signedInAt: signed_in_at ?? 0,
  };
}
