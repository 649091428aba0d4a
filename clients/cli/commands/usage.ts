import type { SpendRow, UsageResult } from "../../../protocol/methods/usage.ts";
import { EXIT, UsageError } from "../../../system/exit.ts";
import { grouped } from "../../../system/text.ts";
import { defineCommand, JSON_FLAG, type OptionsOf, withAction } from "../command.ts";
import { withDaemon } from "../daemon.ts";
import { labelled, report } from "../output.ts";
import { describeCap, dollars } from "../status-text.ts";
import { table } from "../table.ts";

const command = defineCommand(
  "print spend by day, model, kind of work and agent, against the budgets",
  "usage --days 7",
)
  .option("--days <n>", "how many days to list; default 31")
  .addOption(JSON_FLAG);

type Options = OptionsOf<typeof command>;

export default withAction(command, run);

async function run(options: Options): Promise<number> {
  const days = Number(options.days ?? 31);
  if (!Number.isInteger(days) || days < 1 || days > 3660)
    throw new UsageError("--days takes a whole number from 1 to 3660.");
  const usage = await withDaemon((client) => client.call("_garrison/usage", { days }));
  report(options, usage, () => describe(usage));
  return EXIT.ok;
}

function describe({ budget, rows }: UsageResult): string {
  const capped = (cap: number | null): string => (cap === null ? ", no cap" : "");
  const { spent, held, cap } = budget.usdThisMonth;
  const unpriced =
    cap === null && spent + held === 0 && rows.length > 0 && rows.every((row) => row.unpricedRequests === row.requests);
  const caps = labelled([
    ["Today", `${describeCap(budget.tokensToday, grouped)} tokens${capped(budget.tokensToday.cap)}`],
    ["This month", (unpriced ? "no price" : describeCap(budget.usdThisMonth, dollars)) + capped(cap)],
    [
      "Each session",
      budget.tokensPerSession === null ? "no cap" : `at most ${grouped(budget.tokensPerSession)} tokens`,
    ],
  ]);
  const notes = [
    budget.mode === "observe" && "The budget is observed, not enforced.",
    rows.some(({ estimatedTokens }) => estimatedTokens > 0) &&
      "~ Partly an estimate, for calls whose usage was not reported.",
  ];
  const heading = ["Day (UTC)", "Model", "Work", "Requests", "Tokens", "Cost"];
  const listed = rows.length > 0 ? table([heading, ...rows.map(cells)], 3) : "Nothing was spent in these days.";
  return [caps, listed, byAgent(rows), notes.filter(Boolean).join("\n")].filter(Boolean).join("\n\n");
}

/** Sums the days for each tool that worked through the gateway, and for Garrison itself. */
function byAgent(rows: readonly SpendRow[]): string | undefined {
  if (!rows.some(({ agent }) => agent)) return undefined;
  const lines = [...new Set(rows.map(({ agent }) => agent))].sort().map((name) => {
    const total = (field: "requests" | "tokens" | "usd" | "unpricedRequests"): number =>
      rows.reduce((sum, row) => sum + (row.agent === name ? row[field] : 0), 0);
    const spent = cost(total("usd"), total("requests"), total("unpricedRequests"));
    return [name || "(Garrison)", grouped(total("requests")), grouped(total("tokens")), spent];
  });
  return table([["Agent", "Requests", "Tokens", "Cost"], ...lines], 1);
}

function cost(usd: number, requests: number, unpriced: number): string {
  if (unpriced === 0) return dollars(usd);
  return unpriced === requests ? "no price" : `${dollars(usd)}, and ${grouped(unpriced)} with no price`;
}

function cells({
  day,
  model,
  work,
  agent,
  metered,
  requests,
  tokens,
  estimatedTokens,
  usd,
  unpricedRequests,
}: SpendRow): string[] {
  const name = metered ? model : `${model} (unmetered)`;
  return [
    day,
    name,
    agent ? `${work}: ${agent}` : work,
    grouped(requests),
    `${estimatedTokens > 0 ? "~" : ""}${grouped(tokens)}`,
    cost(usd, requests, unpricedRequests),
  ];
}
