import type { Actor } from "../../protocol/hub/log.ts";
import { plainInstallId } from "../../protocol/policy/scopes/schemas.ts";
import { change } from "../change.ts";
import type { Hub } from "../hub.ts";
import { noSuchInstall } from "./list.ts";

/** Revokes an install, and any that gives itself the same id, as one that has changed its key does. */
export function revokeInstall(hub: Hub, actor: Actor, given: string): Promise<string[]> {
  const id = plainInstallId(given);
  return change(hub, async ({ db, now, record, wake }) => {
    const rows = await db
      .updateTable("installs")
      .set({ revoked_at: now })
      .where((row) => row("id", "=", id).or("claimed_id", "=", id))
      .returning("id")
      .execute();
    if (rows.length === 0) throw noSuchInstall();
    for (const { id: install } of rows) {
      record({ kind: "hub_install", ...actor, action: "revoked", install });
      wake(`install:${install}`);
    }
    return rows.map((row) => row.id);
  });
}

export function clearInstall(hub: Hub, actor: Actor, given: string): Promise<void> {
  const install = plainInstallId(given);
  return change(hub, async ({ db, record, wake }) => {
    const cleared = { revoked_at: null, flag: null, flag_detail: null, displaced_id: null, seat: "pending" } as const;
    const found = await db
      .updateTable("installs")
      .set(cleared)
      .where("id", "=", install)
      .returning("id")
      .executeTakeFirst();
    if (!found) throw noSuchInstall();
    record({ kind: "hub_install", ...actor, action: "cleared", install });
    wake(`install:${install}`);
  });
}
