import { sql } from "kysely";
import type { InputOf, ReplyOf } from "../../protocol/hub/api/index.ts";
import type { Hub } from "../hub.ts";
import { pageOf, sumOf } from "../store/queries.ts";
import { matching, ownedBy, periodOf, within } from "./filters.ts";
import { labelled } from "./labels.ts";

export async function countRefusals(
  { db, clock }: Hub,
  only: string | undefined,
  query: InputOf<"GET /api/refusals">["query"],
): Promise<ReplyOf<"GET /api/refusals">> {
  const { by, team, person, install, rule } = query;
  const period = periodOf(query, clock());
  const column = by === "install" ? "install_id" : by;
  const conditions = [within(period), ...matching({ team, install_id: install, rule }), ...ownedBy(person, only)];
  const grouped = db
    .selectFrom("refusals")
    .select(({ fn }) => [
      sql.ref<string>(column).as("key"),
      sumOf("refused").as("refused"),
      sumOf("observed").as("observed"),
      fn.count<number>("install_id").distinct().as("installs"),
    ])
    .where((row) => row.and(conditions))
    .groupBy(column);
  const ordered = by === "day" ? grouped : grouped.orderBy(sql`sum(refused + observed)`, "desc");
  const { rows, total } = await pageOf(db, ordered.orderBy(column), query);
  return { ...period, rows: await labelled(db, by, rows), total };
}
