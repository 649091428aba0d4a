import { sql } from "kysely";
import type { InputOf, ReplyOf } from "../../protocol/hub/api/index.ts";
import { HUB_LOG } from "../../protocol/hub/api/installs.ts";
import { exceedsJsonLimits } from "../../protocol/rpc/json-limits.ts";
import type { Entry } from "../../protocol/trail/entries.ts";
import { DAY_MS } from "../../system/clock.ts";
import type { Hub } from "../hub.ts";
import { namesOf } from "../people/people.ts";
import { iso, storable } from "../store/queries.ts";
import { SPENDING_KINDS } from "../trails/rollups.ts";
import { matching, ownedBy } from "./filters.ts";

/** One install's entry must not be able to make a page of everyone's fail. */
const MAX_SHOWN = 32_000;

export async function listActivity(
  { db }: Hub,
  only: string | undefined,
  { from, to, team, person, install, kind, outcome, rule, before, limit }: InputOf<"GET /api/activity">["query"],
): Promise<ReplyOf<"GET /api/activity">> {
  let query = db
    .selectFrom("entries")
    .select([
      "install_id",
      "trail",
      "seq",
      "time",
      "outcome",
      "kind",
      sql<string>`substr(line, 1, ${sql.lit(MAX_SHOWN + 1)})`.as("line"),
    ])
    .where((row) => row.and([...matching({ install_id: install, team, kind, rule }), ...ownedBy(person, only)]))
    .limit(limit + 1);
  for (const column of ["time", "install_id", "trail", "seq"] as const) query = query.orderBy(column, "desc");
  if (install === undefined) query = query.where("install_id", "<>", HUB_LOG);
  if (outcome === "spent") query = query.where("kind", "in", SPENDING_KINDS).where("outcome", "is", null);
  else if (outcome) query = query.where("outcome", "=", outcome);
  if (from) query = query.where("time", ">=", Date.parse(from));
  if (to) query = query.where("time", "<", Date.parse(to) + DAY_MS);
  if (before) {
    const [time, owner, trail, seq] = before.split(".");
    const place = sql`(${Number(time)}, ${owner}, ${Number(trail)}, ${Number(seq)})`;
    query = query.where("time", "<=", Number(time)).where(sql`(time, install_id, trail, seq)`, "<", place);
  }
  const found = await query.execute();
  const rows = found.slice(0, limit);
  const parsed = rows.map((row) => {
    const { line, seq, time, kind } = row;
    const whole = line.length <= MAX_SHOWN && !exceedsJsonLimits(Buffer.from(line));
    const entry: Entry = whole
      ? JSON.parse(line)
      : {
          seq,
          time: iso(time),
          kind,
          tooLarge: true,
          reason: "This entry is too large to show. Export the trail to read it.",
        };
    // An entry of the hub's own log is about an install, and is the act of a person.
    const isLog = row.install_id === HUB_LOG;
    const actor = isLog ? storable(entry.by ?? entry.person) || null : undefined;
    return { ...row, entry, about: isLog ? storable(entry.install) : row.install_id, actor };
  });
  const owners = await db
    .selectFrom("installs")
    .select(["id", "host", "person_id"])
    .where("id", "in", [HUB_LOG, ...parsed.map(({ about }) => about)])
    .execute();
  const names = await namesOf(db, [
    ...owners.map(({ person_id }) => person_id),
    ...parsed.map(({ actor }) => actor ?? null),
  ]);
  const entries = parsed.map(({ install_id: install, trail, time, outcome, entry, about, actor }) => {
    const { host = null, person_id = null } = owners.find(({ id }) => id === about) ?? {};
    const personId = actor === undefined ? person_id : actor;
    return { install, host, person: names.get(personId) ?? null, personId, trail, time: iso(time), outcome, entry };
  });
  const last = found.length > limit ? rows.at(-1) : undefined;
  return { entries, next: last ? [last.time, last.install_id, last.trail, last.seq].join(".") : null };
}
