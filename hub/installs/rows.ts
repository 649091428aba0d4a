import type { KeyObject } from "node:crypto";
import type { HubRequest } from "../../protocol/hub/calls.ts";
import { fingerprintOf } from "../../protocol/hub/signed.ts";
import type { Change } from "../change.ts";
import { storable } from "../store/queries.ts";
import type { InstallRow, Machine } from "../store/tables.ts";

/** An install that enrolled and never synced is listed as silent after this long. */
const FIRST_SYNC_MS = 10 * 60_000;

/** The hub knows an install by its key. This is also the install's own id, unless it has changed its key. */
export function installIdOf(key: KeyObject): string {
  return fingerprintOf(key).slice(0, 32);
}

export function machineIn({ key, install, host, version }: HubRequest<"enrol" | "sync">): Machine {
  return { public_key: key, claimed_id: install, host: storable(host, 255), version: storable(version) };
}

/** Locks an install's row for the rest of the change, and returns it. */
export function lockInstall({ db }: Change, id: string): Promise<InstallRow | undefined> {
  return db
    .updateTable("installs")
    .set((row) => ({ syncs: row.ref("syncs") }))
    .where("id", "=", id)
    .returningAll()
    .executeTakeFirst();
}

/** Adds an install unless it is there, and returns its locked row. */
export async function addInstall(
  change: Change,
  given: Machine & Pick<InstallRow, "id" | "person_id" | "token_id" | "token_team">,
): Promise<InstallRow> {
  const { db, now } = change;
  const fresh = {
    team: given.token_team,
    seat: "pending",
    syncs: 0,
    enrolled_at: now,
    last_seen: now,
    silent_at: now + FIRST_SYNC_MS,
  } as const;
  await db
    .insertInto("installs")
    .values({ ...given, ...fresh })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
  return (await lockInstall(change, given.id)) as InstallRow;
}

export async function storeInstall({ db }: Change, { id, ...rest }: InstallRow): Promise<void> {
  await db.updateTable("installs").set(rest).where("id", "=", id).execute();
}
