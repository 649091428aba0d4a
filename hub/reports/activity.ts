import { sql } from "kysely";
import type { InputOf, ReplyOf } from "../../protocol/hub/api/index.ts";
import { HUB_LOG } from "../../protocol/hub/api/installs.ts";
import { exceedsJsonLimits } from "../../protocol/rpc/json-limits.ts";
import { DAY_MS } from "../../system/clock.ts";
import type { Hub } from "../hub.ts";
import { PERSON_NAME } from "../people/people.ts";
import { iso, pageOf, sumOf } from "../store/queries.ts";
import { matching, ownedBy, periodOf, within } from "./filters.ts";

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
    .where((row) =>
      row.and([...matching({ install_id: install, team, kind, outcome, rule }), ...ownedBy(person, only)]),
    )
    .limit(limit + 1);
  for (const column of ["time", "install_id", "trail", "seq"] as const) query = query.orderBy(column, "desc");
  if (install === undefined) query = query.where("install_id", "<>", HUB_LOG);
  if (from) query = query.where("time", ">=", Date.parse(from));
  if (to) query = query.where("time", "<", Date.parse(to) + DAY_MS);
  if (before) {
    const [time, owner, trail, seq] = before.split(".");
    const place = sql`(${Number(time)}, ${owner}, ${Number(trail)}, ${Number(seq)})`;
    query = query.where("time", "<=", Number(time)).where(sql`(time, install_id, trail, seq)`, "<", place);
  }
  const found = await query.execute();
  const rows = found.slice(0, limit);
  const owners = await db
    .selectFrom("installs")
    .leftJoin("people", "people.id", "person_id")
    .select(["installs.id", "host", "person_id as personId", PERSON_NAME.as("person")])
    .where("installs.id", "in", [HUB_LOG, ...rows.map(({ install_id }) => install_id)])
    .execute();
  const entries = rows.map(({ install_id, trail, seq, time, kind, outcome, line }) => {
    const whole = line.length <= MAX_SHOWN && !exceedsJsonLimits(Buffer.from(line));
    const entry = whole
      ? JSON.parse(line)
      : { seq, time: iso(time), kind, reason: "This entry is too large to show. Export the trail to read it." };
    const { host = null, person = null, personId = null } = owners.find(({ id }) => id === install_id) ?? {};
    return { install: install_id, host, person, personId, trail, time: iso(time), outcome, entry };
  });
  const last = found.length > limit ? rows.at(-1) : undefined;
  return { entries, next: last ? [last.time, last.install_id, last.trail, last.seq].join(".") : null };
}

export async function countRefusals(
  { db, clock }: Hub,
  only: string | undefined,
  query: InputOf<"GET /api/refusals">["query"],
): Promise<ReplyOf<"GET /api/refusals">> {
  const { by, team, person, install } = query;
  const period = periodOf(query, clock());
  const grouped = db
    .selectFrom("refusals")
    .select(({ fn }) => [
      sql.ref<string>(by).as("key"),
      sumOf("refused").as("refused"),
      sumOf("observed").as("observed"),
      fn.count<number>("install_id").distinct().as("installs"),
    ])
    .where((row) => row.and([within(period), ...matching({ team, install_id: install }), ...ownedBy(person, only)]))
    .groupBy(by);
  const ordered = by === "day" ? grouped : grouped.orderBy(sql`sum(refused + observed)`, "desc");
  return { ...period, ...(await pageOf(db, ordered.orderBy(by), query)) };
}
