import type { ReplyOf } from "../../protocol/hub/api/index.ts";
import { readEnvelope } from "../../protocol/policy/bundle.ts";
import { decodeText } from "../../system/files/text.ts";
import { HubFailure } from "../failure.ts";
import type { Hub } from "../hub.ts";
import { installsWithState, stateAt } from "../installs/list.ts";
import { namesOf } from "../people/people.ts";
import { iso, type Paging, readHead } from "../store/queries.ts";
import type { PolicySummary } from "./cache.ts";

async function describePolicies(hub: Hub, rows: readonly PolicySummary[]): Promise<ReplyOf<"POST /api/rollout">[]> {
  const names = await namesOf(
    hub.db,
    rows.map(({ published_by }) => published_by),
  );
  return rows.map(({ name, version, checksum, percent, halted_at, expires_at, published_at, published_by }) => ({
    name,
    version,
    checksum,
    percent,
    halted: halted_at !== null,
    expires: iso(expires_at),
    publishedAt: iso(published_at),
    publishedBy: names.get(published_by) ?? null,
  }));
}

export async function describePolicy(hub: Hub, row: PolicySummary): Promise<ReplyOf<"POST /api/rollout">> {
  return (await describePolicies(hub, [row]))[0] as ReplyOf<"POST /api/rollout">;
}

export async function listPolicies(hub: Hub, { limit, offset }: Paging): Promise<ReplyOf<"GET /api/policies">> {
  const all = await hub.policies.list(await readHead(hub.db));
  const spread = await installsWithState(hub.db)
    .select(({ fn }) => ["policy_version as version", fn.countAll<number>().as("installs")])
    .where(stateAt(hub.clock()), "<>", "revoked")
    .groupBy("policy_version")
    .execute();
  return {
    policies: await describePolicies(hub, all.slice(offset, offset + limit)),
    total: all.length,
    spread: spread.sort((a, b) => (b.version ?? -1) - (a.version ?? -1)),
    teams: all[0] ? (await hub.policies.load(all[0])).parsed.teams.map(({ name }) => name) : [],
  };
}

export async function showPolicy(hub: Hub, version: number): Promise<ReplyOf<"GET /api/policies/:version">> {
  const row = await hub.db.selectFrom("policies").selectAll().where("version", "=", version).executeTakeFirst();
  if (!row) throw new HubFailure("not_found", `Version ${version} was not published here.`);
  const text = decodeText(readEnvelope(Buffer.from(row.bundle)).payload, "the policy");
  return { ...(await describePolicy(hub, row)), text, bundle: row.bundle };
}
