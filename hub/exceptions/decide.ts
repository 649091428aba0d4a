import type { InputOf, ReplyOf } from "../../protocol/hub/api/index.ts";
import { MICROS_PER_USD } from "../../protocol/hub/values.ts";
import { type Change, change } from "../change.ts";
import { HubFailure } from "../failure.ts";
import type { Hub } from "../hub.ts";
import { lockInstall } from "../installs/rows.ts";
import type { Caller } from "../people/callers.ts";
import { namesOf } from "../people/people.ts";
import { iso, pageOf, readHead } from "../store/queries.ts";
import type { ExceptionRow, InstallRow } from "../store/tables.ts";
import { entryAbout, exceptionStateAt, termsProblem } from "./asks.ts";

type Exception = ReplyOf<"POST /api/exceptions/:id/approve">;

export async function listExceptions(
  { db, clock }: Hub,
  only: string | undefined,
  { state, install, id, ...paging }: InputOf<"GET /api/exceptions">["query"] & { readonly id?: string },
): Promise<ReplyOf<"GET /api/exceptions">> {
  const current = exceptionStateAt(clock());
  let query = db
    .selectFrom("exceptions")
    .innerJoin("installs", "installs.id", "install_id")
    .selectAll("exceptions")
    .select(["host", "team", "person_id", current.as("current")])
    .orderBy("asked_at", "desc")
    .orderBy("exceptions.id");
  if (only !== undefined) query = query.where("person_id", "=", only);
  if (state) query = query.where(current, "=", state);
  if (install !== undefined) query = query.where("install_id", "=", install);
  if (id !== undefined) query = query.where("exceptions.id", "=", id);
  const { rows, total } = await pageOf(db, query, paging);
  const names = await namesOf(
    db,
    rows.flatMap(({ person_id, decided_by }) => [person_id, decided_by]),
  );
  const exceptions = rows.map((row) => ({
    ...row,
    install: row.install_id,
    person: names.get(row.person_id) ?? null,
    personId: row.person_id,
    usd: row.micro_usd === null ? null : row.micro_usd / MICROS_PER_USD,
    state: row.current,
    askedAt: iso(row.asked_at),
    decidedAt: iso(row.decided_at),
    decidedBy: names.get(row.decided_by) ?? null,
    expires: row.state === "approved" ? iso(row.ends_at) : null,
  }));
  return { exceptions, total };
}

/** Reads a request under its install's lock, so that two decisions cannot both fit the same limit. */
async function lockRequest(change: Change, id: string): Promise<{ row: ExceptionRow; install: InstallRow }> {
  const query = change.db.selectFrom("exceptions").selectAll().where("id", "=", id);
  const found = await query.executeTakeFirst();
  const install = found && (await lockInstall(change, found.install_id));
  if (!install) throw new HubFailure("not_found", "No request has that id. `garrison hub exceptions` lists them.");
  const row = await query.executeTakeFirstOrThrow();
  if (row.state === "rejected" || row.ends_at <= change.now)
    throw new HubFailure(
      "conflict",
      `That request ${row.state === "rejected" ? "was rejected" : "has ended"}. The developer can ask again.`,
    );
  return { row, install };
}

function startOfNextMonth(now: number): number {
  const date = new Date(now);
  return Date.UTC(date.getUTCFullYear(), date.getUTCMonth() + 1);
}

/** Approves a request that waits, or rejects one that waits or is in force. */
export async function decide(
  hub: Hub,
  { actor }: Pick<Caller, "actor">,
  id: string,
  state: "approved" | "rejected",
): Promise<Exception> {
  const policy = await hub.policies.newest(await readHead(hub.db));
  await change(hub, async (change) => {
    const { db, now } = change;
    const { row, install } = await lockRequest(change, id);
    if (state === "approved") {
      if (row.state === "approved") throw new HubFailure("conflict", "That request was approved already.");
      if (install.person_id === actor.by)
        throw new HubFailure("forbidden", "This request is from your own install, so another admin must approve it.");
      const problem = await termsProblem(change, policy, install.team, row);
      if (problem) throw new HubFailure("conflict", problem);
    }
    const ends_at = row.secs === null ? startOfNextMonth(now) : now + row.secs * 1000;
    await db
      .updateTable("exceptions")
      .set({ state, decided_at: now, decided_by: actor.by, ends_at })
      .where("id", "=", id)
      .execute();
    change.record({ ...entryAbout(row), ...actor, action: state });
    change.wake(`install:${install.id}`);
  });
  return (await listExceptions(hub, undefined, { id, limit: 2, offset: 0 })).exceptions[0] as Exception;
}
