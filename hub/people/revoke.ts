import { sql } from "kysely";
import type { ReplyOf } from "../../protocol/hub/api/index.ts";
import type { Actor } from "../../protocol/hub/log.ts";
import { change } from "../change.ts";
import { HubFailure } from "../failure.ts";
import type { Hub } from "../hub.ts";
import type { Database } from "../store/tables.ts";
import { findPerson } from "./people.ts";

export function noSuchPerson(): HubFailure {
  return new HubFailure(
    "not_found",
    "No such person has signed in to this hub. `garrison hub installs` lists those with installs.",
  );
}

/** An address may pass from one person to another, so it counts only while it names exactly one. */
async function identify(db: Database, given: string): Promise<string> {
  if (await findPerson(db, given)) return given;
  const rows = await db
    .selectFrom("people")
    .select("id")
    .where(sql<boolean>`lower(coalesce(email, name)) = lower(${given.trim()}) OR subject = ${given}`)
    .execute();
  if (rows.length > 1)
    throw new HubFailure(
      "conflict",
      `That names several people. Give one of their ids: ${rows.map(({ id }) => id).join(", ")}.`,
    );
  if (!rows[0]) throw noSuchPerson();
  return rows[0].id;
}

export function revokePerson(hub: Hub, actor: Actor, given: string): Promise<ReplyOf<"POST /api/people/:id/revoke">> {
  return change(hub, async ({ db, now, record, wake }) => {
    const person = await identify(db, given);
    if (person === actor.by) throw new HubFailure("conflict", "You cannot revoke yourself. Ask another admin.");
    await db
      .updateTable("tokens")
      .set({ revoked_at: now })
      .where("person_id", "=", person)
      .where("revoked_at", "is", null)
      .execute();
    await db.updateTable("people").set({ revoked_at: now }).where("id", "=", person).execute();
    record({ kind: "hub_person", ...actor, action: "revoked", person });
    wake(`person:${person}`);
    const installs = await db.selectFrom("installs").select("id").where("person_id", "=", person).execute();
    return { person, revoked: installs.map(({ id }) => id) };
  });
}

export function clearPerson(hub: Hub, actor: Actor, given: string): Promise<void> {
  return change(hub, async ({ db, record, wake }) => {
    const person = await identify(db, given);
    await db.updateTable("people").set({ revoked_at: null }).where("id", "=", person).execute();
    record({ kind: "hub_person", ...actor, action: "cleared", person });
    wake(`person:${person}`);
  });
}

/** The provider's subject is kept, since without it the person could sign in again as someone new. */
export function erasePerson(hub: Hub, actor: Actor, person: string): Promise<void> {
  return change(hub, async ({ db, record }) => {
    const found = await findPerson(db, person);
    if (!found) throw noSuchPerson();
    if (found.revoked_at === null)
      throw new HubFailure("conflict", "Revoke this person first, or their next sign-in would bring their name back.");
    await db
      .updateTable("people")
      .set({ name: "(erased)", email: null, group_names: "[]" })
      .where("id", "=", person)
      .execute();
    record({ kind: "hub_person", ...actor, action: "erased", person });
  });
}
