import { type RawBuilder, type SelectQueryBuilder, sql } from "kysely";
import type { InputOf, ReplyOf } from "../../protocol/hub/api/index.ts";
import type { InstallState } from "../../protocol/hub/api/installs.ts";
import { MICROS_PER_USD } from "../../protocol/hub/values.ts";
import { HubFailure } from "../failure.ts";
import type { Hub } from "../hub.ts";
import { PERSON_NAME } from "../people/people.ts";
import { contains, iso, pageOf } from "../store/queries.ts";
import type { Database, InstallRow, Tables } from "../store/tables.ts";
import { listTrails } from "../trails/export.ts";
import type { FlagDetail } from "./flags.ts";

type Install = ReplyOf<"GET /api/installs">["installs"][number];
type Listed = InstallRow & Pick<Install, "state" | "person">;

/** This is the state of a row of `installsWithState`. */
export function stateAt(now: number): RawBuilder<InstallState> {
  return sql`CASE
    WHEN installs.revoked_at IS NOT NULL OR people.revoked_at IS NOT NULL OR seat = 'revoked' THEN 'revoked'
    WHEN flag IS NOT NULL THEN flag
    WHEN silent_at <= ${sql.lit(now)} THEN 'silent'
    WHEN seat <> 'ok' THEN 'pending'
    ELSE 'ok' END`;
}

export function installsWithState(db: Database): SelectQueryBuilder<Tables, "installs" | "people", object> {
  return db.selectFrom("installs").leftJoin("people", "people.id", "person_id") as never;
}

function listed(
  { db, clock }: Hub,
  only: string | undefined,
): SelectQueryBuilder<Tables, "installs" | "people", Listed> {
  const query = installsWithState(db)
    .selectAll("installs")
    .select([stateAt(clock()).as("state"), PERSON_NAME.as("person")]);
  return only === undefined ? query : query.where("person_id", "=", only);
}

function describe(row: Listed): Install {
  const { id, host, person, team, state, seat, version } = row;
  return {
    ...{ id, host, person, team, state, seat, version },
    claimedId: row.claimed_id,
    personId: row.person_id,
    policyVersion: row.policy_version,
    enrolledAt: iso(row.enrolled_at),
    lastSeen: iso(row.last_seen),
  };
}

export async function listInstalls(
  hub: Hub,
  only: string | undefined,
  { q, state, team, person, policyVersion, sort, order, ...paging }: InputOf<"GET /api/installs">["query"],
): Promise<ReplyOf<"GET /api/installs">> {
  const sorts = {
    id: sql`installs.id`,
    host: sql`lower(host)`,
    person: sql`lower(coalesce(${PERSON_NAME}, ''))`,
    team: sql`lower(coalesce(team, ''))`,
    state: sql`state`,
    version: sql`version`,
    policyVersion: sql`coalesce(policy_version, -1)`,
    lastSeen: sql`last_seen`,
  };
  let query = listed(hub, only).orderBy(sorts[sort], order).orderBy("installs.id");
  if (q) query = query.where(contains(["installs.id", "claimed_id", "host", "team", "name", "email"], q));
  if (state) query = query.where(stateAt(hub.clock()), "=", state);
  if (team !== undefined) query = query.where(sql`coalesce(team, '')`, "=", team);
  if (person !== undefined) query = query.where("person_id", "=", person);
  if (policyVersion !== undefined) {
    query = query.where(sorts.policyVersion, "=", policyVersion === "none" ? -1 : policyVersion);
    if (!state) query = query.where(stateAt(hub.clock()), "<>", "revoked");
  }
  const { rows, total } = await pageOf(hub.db, query, paging);
  return { installs: rows.map(describe), total };
}

export function noSuchInstall(): HubFailure {
  return new HubFailure("not_found", "No install that you may see has that id. `garrison hub installs` lists them.");
}

export async function showInstall(
  hub: Hub,
  only: string | undefined,
  id: string,
): Promise<ReplyOf<"GET /api/installs/:id">> {
  const row = await listed(hub, only).where("installs.id", "=", id).executeTakeFirst();
  if (!row) throw noSuchInstall();
  const lease = await hub.db
    .selectFrom("leases")
    .selectAll()
    .where("id", "=", row.lease_id ?? "")
    .executeTakeFirst();
  const detail: FlagDetail | null = JSON.parse(row.flag_detail ?? "null");
  return {
    ...describe(row),
    trails: await listTrails(hub.db, id),
    flag: row.flag &&
      detail && { state: row.flag, reason: detail.reason, at: iso(detail.at), proof: [...detail.proof] },
    lease: lease
      ? { ...lease, ceilingUsd: (lease.lent - lease.returned) / MICROS_PER_USD, usedUsd: lease.used / MICROS_PER_USD }
      : null,
  };
}

export async function countByState({ db, clock }: Hub): Promise<Map<InstallState, number>> {
  const rows = await installsWithState(db)
    .select(({ fn }) => [stateAt(clock()).as("state"), fn.countAll<number>().as("installs")])
    .groupBy("state")
    .execute();
  return new Map(rows.map(({ state, installs }) => [state, installs]));
}
