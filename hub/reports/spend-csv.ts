import type { InputOf } from "../../protocol/hub/api/index.ts";
import { csvLine } from "../../protocol/trail/wording/csv-cell.ts";
import type { Hub } from "../hub.ts";
import { periodOf } from "./filters.ts";
import { reportSpend } from "./spend.ts";

/** The names of a page's rows are read in one query, and a database takes only so many parameters. */
const PAGE = 20_000;

export async function spendAsCsv(
  hub: Hub,
  only: string | undefined,
  query: InputOf<"GET /api/spend.csv">["query"],
): Promise<{ name: string; body: string }> {
  const { from, to } = periodOf(query, hub.clock());
  const hasId = query.by === "person" || query.by === "install";
  let body = `${["from", "to", query.by, ...(hasId ? ["id"] : []), "usd", "tokens", "requests"].join(",")}\r\n`;
  for (let offset = 0, total = 1; offset < total; offset += PAGE) {
    const page = await reportSpend(hub, only, { ...query, from, to, limit: PAGE, offset });
    for (const { key, label, usd, tokens, requests } of page.rows)
      body += csvLine([from, to, label, ...(hasId ? [key] : []), usd, tokens, requests]);
    total = page.total;
  }
  return { name: `spend-by-${query.by}-${from}-to-${to}.csv`, body };
}
