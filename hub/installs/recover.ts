import type { Change } from "../change.ts";
import type { InstallRow, Machine } from "../store/tables.ts";
import type { Receipt } from "./receipt.ts";
import { addInstall } from "./rows.ts";

/** Brings an install's row up to a receipt that is newer than the database, adding the row if need be. */
export async function recoverInstall(
  change: Change,
  known: InstallRow | undefined,
  machine: Machine,
  receipt: Receipt,
): Promise<InstallRow> {
  const person_id = receipt.person && (await recoverPerson(change, receipt.person));
  const owner = { person_id, token_team: receipt.tokenTeam };
  const install = known ?? (await addInstall(change, { ...machine, ...owner, id: receipt.install, token_id: null }));
  if (!known) change.record({ kind: "hub_install", action: "recovered", install: install.id });
  const revoked_at = install.revoked_at ?? (receipt.revoked ? change.now : null);
  return { ...install, ...owner, syncs: receipt.syncs, revoked_at };
}

async function recoverPerson({ db }: Change, person: NonNullable<Receipt["person"]>): Promise<string> {
  const { id, issuer, subject, name, email, groups, signedInAt } = person;
  const signIn = { group_names: JSON.stringify(groups), signed_in_at: signedInAt };
  await db
    .insertInto("people")
    .values({ id, issuer, subject, name, email, ...signIn })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
  const same = db.selectFrom("people").selectAll().where("issuer", "=", issuer).where("subject", "=", subject);
  const known = await same.executeTakeFirstOrThrow();
  // A later sign-in may have dropped groups, so only the one in the receipt is kept until the next.
  if ((known.signed_in_at ?? 0) < signedInAt)
    await db.updateTable("people").set(signIn).where("id", "=", known.id).execute();
  return known.id;
}
