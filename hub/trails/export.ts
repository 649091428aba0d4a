import type { ReplyOf } from "../../protocol/hub/api/index.ts";
import { HUB_LOG } from "../../protocol/hub/api/installs.ts";
import type { Actor } from "../../protocol/hub/log.ts";
import { change } from "../change.ts";
import { HubFailure } from "../failure.ts";
import type { Hub } from "../hub.ts";
import type { Database, TrailRow } from "../store/tables.ts";

const PAGE = 200;

export async function listTrails(db: Database, owner: string): Promise<ReplyOf<"GET /api/trails/:id">["trails"]> {
  return db
    .selectFrom("trails")
    .select(["number", "verifier_key as key", "size as entries", "signed", "missing"])
    .where("install_id", "=", owner)
    .orderBy("number")
    .execute();
}

/** Records an export, and then gives the trail's checkpoint with the lines that it covers. */
export async function exportTrail(
  hub: Hub,
  actor: Actor,
  { owner, number }: { readonly owner: string; readonly number: number },
): Promise<{ checkpoint: string; lines: AsyncIterable<string> }> {
  const find = async (db: Database): Promise<TrailRow & { checkpoint: string }> => {
    const trail = await db
      .selectFrom("trails")
      .selectAll()
      .where("install_id", "=", owner)
      .where("number", "=", number)
      .executeTakeFirst();
    if (trail?.checkpoint) return { ...trail, checkpoint: trail.checkpoint };
    throw new HubFailure(
      "not_found",
      "The hub has cosigned nothing of that trail. Try again after the install has synced.",
    );
  };
  await change(hub, async ({ db, record }) => {
    await find(db);
    record({
      kind: "hub_export",
      ...actor,
      ...(owner === HUB_LOG ? { what: "log" } : { what: "trail", install: owner }),
      trail: number,
    });
  });
  // It is read again, so that an export of the log holds its own entry.
  const trail = await find(hub.db);
  return { checkpoint: trail.checkpoint, lines: signedLines(hub.db, trail) };
}

/** Yields the text of the entries that a trail's checkpoint covers, a page at a time. */
export async function* signedLines(db: Database, { install_id, number, signed }: TrailRow): AsyncIterable<string> {
  for (let after = 0; after < signed; after += PAGE) {
    const rows = await db
      .selectFrom("entries")
      .select("line")
      .where("install_id", "=", install_id)
      .where("trail", "=", number)
      .where("seq", ">", after)
      .where("seq", "<=", Math.min(after + PAGE, signed))
      .orderBy("seq")
      .execute();
    yield rows.map(({ line }) => `${line}\n`).join("");
  }
}
