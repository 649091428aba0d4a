import { sql } from "kysely";
import type { InputOf, ReplyOf } from "../../protocol/hub/api/index.ts";
import { MICROS_PER_USD } from "../../protocol/hub/values.ts";
import type { Hub } from "../hub.ts";
import { sumOf } from "../store/queries.ts";
import type { Amounts } from "../store/tables.ts";
import { matching, ownedBy, periodOf, within } from "./filters.ts";
import { labelled } from "./labels.ts";

const COLUMNS = {
  team: "team",
  person: "install_id",
  repository: "repository",
  agent: "agent",
  model: "model",
  install: "install_id",
  day: "day",
} as const;

/** Adds up spend from the roll-ups, so its time follows the size of the fleet, and not the number of entries. */
export async function reportSpend(
  { db, clock }: Hub,
  only: string | undefined,
  query: InputOf<"GET /api/spend">["query"],
): Promise<ReplyOf<"GET /api/spend">> {
  const { by, team, person, install, repository, agent, model, limit, offset } = query;
  const period = periodOf(query, clock());
  const details = [...matching({ install_id: install, repository, agent, model }), ...ownedBy(person, only)];
  const table = details.length === 0 && (by === "team" || by === "day") ? "team_spend" : "spend";
  const sums = (["micro_usd", "tokens", "requests"] as const).map((column) => sumOf(column).as(column));
  const grouped = db
    .selectFrom(table as "spend")
    .select([sql.ref<string>(COLUMNS[by]).as("key"), ...sums])
    .where((row) => row.and([within(period), ...matching({ team }), ...details]))
    .groupBy(COLUMNS[by]);
  const byPerson = db
    .selectFrom(grouped.as("each"))
    .innerJoin("installs", "installs.id", "key")
    .select([sql<string>`coalesce(person_id, '')`.as("key"), ...sums])
    .groupBy("person_id");
  const all = await (by === "person" ? byPerson : grouped).execute();
  all.sort((a, b) => (by === "day" ? 0 : b.micro_usd - a.micro_usd) || (a.key < b.key ? -1 : 1));

  const page = await labelled(db, by, all.slice(offset, offset + limit));
  const total = (column: keyof Amounts): number => all.reduce((sum, row) => sum + row[column], 0);
  return {
    ...period,
    rows: page.map((row) => ({ ...row, usd: row.micro_usd / MICROS_PER_USD })),
    total: all.length,
    sum: { usd: total("micro_usd") / MICROS_PER_USD, tokens: total("tokens"), requests: total("requests") },
  };
}
