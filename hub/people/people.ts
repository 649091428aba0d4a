import { type RawBuilder, sql } from "kysely";
import type { InputOf, ReplyOf } from "../../protocol/hub/api/index.ts";
import type { Role } from "../../protocol/hub/api/route.ts";
import { DAY_MS } from "../../system/clock.ts";
import { change } from "../change.ts";
import { HubFailure } from "../failure.ts";
import type { HubConfig } from "../folder/config.ts";
import type { Hub } from "../hub.ts";
import { newId } from "../ids.ts";
import { contains, iso, pageOf } from "../store/queries.ts";
import type { Database, PersonRow } from "../store/tables.ts";

/** `hub init` makes this person, who belongs to no identity provider. */
export const FIRST_ADMIN: PersonRow = {
  id: "first-admin",
  issuer: "",
  subject: "first-admin",
  name: "First admin",
  email: null,
  group_names: "[]",
  signed_in_at: null,
  revoked_at: null,
};

/** This is how lists name the person in the joined table `people`. */
export const PERSON_NAME = sql<string | null>`coalesce(people.email, people.name)`;

export interface Identity {
  readonly issuer: string;
  readonly subject: string;
  readonly name: string;
  readonly email: string | null;
  readonly groups: readonly string[];
}

export function groupsOf(person: PersonRow): string[] {
  return JSON.parse(person.group_names);
}

export function roleOf({ roles }: HubConfig, person: PersonRow): Role {
  const groups = groupsOf(person);
  const has = (listed: readonly string[]): boolean => listed.some((group) => groups.includes(group));
  if (person.id === FIRST_ADMIN.id || has(roles.admin)) return "admin";
  return has(roles.auditor) ? "auditor" : "member";
}

/** Returns when a person's sign-in lapses. With no identity provider left, it has. */
export function signInBy({ oidc }: HubConfig, { signed_in_at }: PersonRow): number | null {
  return signed_in_at === null ? null : signed_in_at + Math.round((oidc?.signin_days ?? 0) * DAY_MS);
}

export function personState(config: HubConfig, person: PersonRow, now: number): "ok" | "lapsed" | "revoked" {
  if (person.revoked_at !== null) return "revoked";
  return now < (signInBy(config, person) ?? Number.POSITIVE_INFINITY) ? "ok" : "lapsed";
}

/** This is `personState` for a row of `people`. */
function personStateAt({ oidc }: HubConfig, now: number): RawBuilder<string> {
  const lapsedBy = sql.lit(now - Math.round((oidc?.signin_days ?? 0) * DAY_MS));
  return sql`CASE WHEN revoked_at IS NOT NULL THEN 'revoked' WHEN signed_in_at <= ${lapsedBy} THEN 'lapsed' ELSE 'ok' END`;
}

export function findPerson(db: Database, id: string): Promise<PersonRow | undefined> {
  return db.selectFrom("people").selectAll().where("id", "=", id).executeTakeFirst();
}

export async function namesOf(
  db: Database,
  ids: readonly (string | null)[],
): Promise<Map<string | null, string | null>> {
  const wanted = [...new Set(ids)].filter((id) => id !== null);
  if (wanted.length === 0) return new Map();
  const rows = await db
    .selectFrom("people")
    .select(["id", PERSON_NAME.as("name")])
    .where("id", "in", wanted)
    .execute();
  return new Map(rows.map(({ id, name }) => [id, name]));
}

/** Stores what the identity provider says of a person now, which renews the seats of all their installs. */
export function signIn(hub: Hub, { issuer, subject, name, email, groups }: Identity): Promise<PersonRow> {
  return change(hub, async ({ db, now, record, wake }) => {
    const current = { name, email, group_names: JSON.stringify(groups), signed_in_at: now };
    const person = await db
      .insertInto("people")
      .values({ id: newId(), issuer, subject, revoked_at: null, ...current })
      .onConflict((conflict) => conflict.columns(["issuer", "subject"]).doUpdateSet(current))
      .returningAll()
      .executeTakeFirstOrThrow();
    if (person.revoked_at !== null)
      throw new HubFailure("forbidden", "An admin has revoked your access. If that is a mistake, tell them.");
    record({ kind: "hub_person", action: "signed_in", person: person.id });
    wake(`person:${person.id}`);
    return person;
  });
}

export async function listPeople(
  { db, config, clock }: Hub,
  { q, state, sort, order, ...paging }: InputOf<"GET /api/people">["query"],
  id?: string,
): Promise<ReplyOf<"GET /api/people">> {
  const installs = sql<number>`(SELECT count(*) FROM installs WHERE person_id = people.id)`;
  const sorts = {
    name: sql`lower(name)`,
    email: sql`lower(coalesce(email, ''))`,
    installs,
    signedInAt: sql`coalesce(signed_in_at, 0)`,
  };
  let query = db
    .selectFrom("people")
    .selectAll()
    .select(installs.as("installs"))
    .orderBy(sorts[sort], order)
    .orderBy("id");
  if (q) query = query.where(contains(["id", "name", "email"], q));
  if (state) query = query.where(personStateAt(config, clock()), "=", state);
  if (id !== undefined) query = query.where("id", "=", id);
  const { rows, total } = await pageOf(db, query, paging);
  const people = rows.map((row) => ({
    ...row,
    groups: groupsOf(row),
    role: roleOf(config, row),
    state: personState(config, row, clock()),
    signedInAt: iso(row.signed_in_at),
  }));
  return { people, total };
}
