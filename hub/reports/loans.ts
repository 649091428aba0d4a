import { sql } from "kysely";
import type { InputOf, ReplyOf } from "../../protocol/hub/api/index.ts";
import { MICROS_PER_USD, monthAt } from "../../protocol/hub/values.ts";
import type { Hub } from "../hub.ts";
import { installsWithState, stateAt } from "../installs/list.ts";
import { PERSON_NAME } from "../people/people.ts";
import { iso, pageOf, sumOf } from "../store/queries.ts";
import { within } from "./filters.ts";

/** Lists the rows behind a pool's figures. An install that spent without a lease is among them, so that they add up. */
export async function listLoans(
  { db, clock }: Hub,
  { team, month = monthAt(clock()), ...paging }: InputOf<"GET /api/loans">["query"],
): Promise<ReplyOf<"GET /api/loans">> {
  const none = sql.lit(0).$castTo<number>();
  const leases = db
    .selectFrom("leases")
    .select(["install_id", sql<number>`lent - returned`.as("lent"), none.as("sealed")])
    .where("team", "=", team)
    .where("month", "=", month);
  const spend = db
    .selectFrom("spend")
    .select(["install_id", none.as("lent"), "micro_usd as sealed"])
    .where("team", "=", team)
    .where(within({ from: `${month}-01`, to: `${month}-31` }));
  const sums = db
    .selectFrom(leases.unionAll(spend).as("amounts"))
    .select(["install_id", sumOf("lent").as("lent"), sumOf("sealed").as("sealed")])
    .groupBy("install_id");
  const query = installsWithState(db)
    .innerJoin(sums.as("sums"), "sums.install_id", "installs.id")
    .select(["installs.id as install", "host", "person_id as personId", "last_seen", "sums.lent", "sums.sealed"])
    .select([PERSON_NAME.as("person"), stateAt(clock()).as("state")])
    .where(sql`lent + sealed`, ">", 0)
    .orderBy(sql`lent - sealed`, "desc")
    .orderBy("installs.id");
  const { rows, total } = await pageOf(db, query, paging);
  const loans = rows.map(({ lent, sealed, last_seen, ...row }) => ({
    ...row,
    lastSeen: iso(last_seen),
    lentUsd: lent / MICROS_PER_USD,
    sealedUsd: sealed / MICROS_PER_USD,
    outstandingUsd: (lent - sealed) / MICROS_PER_USD,
  }));
  return { month, loans, total };
}
