import { Option } from "@commander-js/extra-typings";
import { SPEND_GROUPS } from "../../../../protocol/hub/api/reports.ts";
import { EXIT } from "../../../../system/exit.ts";
import { grouped } from "../../../../system/text.ts";
import { defineCommand, JSON_FLAG, type OptionsOf, withAction } from "../../command.ts";
import { allPages, withHub } from "../../hub/client.ts";
import { cell, dollars } from "../../hub/text.ts";
import { count, report } from "../../output.ts";
import { table } from "../../table.ts";

const command = defineCommand("add up the fleet's spend, and show the pools", "hub spend --by model --from 2027-01-01")
  .addOption(new Option("--by <group>", "what to add it up by").choices(SPEND_GROUPS).default("team" as const))
  .option("--from <day>", "the first day, in UTC; default: the 1st")
  .option("--to <day>", "the last day; default: today")
  .option("--team <name>", "only this team's")
  .addOption(JSON_FLAG);

type Options = OptionsOf<typeof command>;

export default withAction(command, run);

async function run(options: Options): Promise<number> {
  const { by, from, to, team } = options;
  const result = await withHub(async (hub) => {
    const query = { by, from, to, team };
    const whole = await hub.call("GET /api/spend", { query: { ...query, limit: 1 } });
    const rows = await allPages(
      async (paging) => (await hub.call("GET /api/spend", { query: { ...query, ...paging } })).rows,
    );
    const mayRead = (await hub.call("GET /api/me", {})).role !== "member";
    const pools = mayRead ? (await hub.call("GET /api/pools", { query: { month: whole.to.slice(0, 7) } })).pools : [];
    return { by, ...whole, rows, pools: pools.filter((pool) => team === undefined || pool.team === team) };
  });
  report(options, result, () => {
    const rows = [...result.rows, { ...result.sum, label: "Total" }].map(({ label, requests, tokens, usd }) => [
      cell(label),
      grouped(requests),
      grouped(tokens),
      dollars(usd),
    ]);
    const pools = result.pools.map((pool) => [
      cell(pool.team),
      ...[pool.poolUsd, pool.sealedUsd, pool.outstandingUsd, pool.freeUsd].map((usd) => dollars(usd)),
    ]);
    const held = result.pools.filter(({ waitingFor }) => waitingFor > 0);
    return [
      `Sealed spend by ${by}, from ${result.from} to ${result.to}:`,
      table([["", "Requests", "Tokens", "Dollars"], ...rows], 1),
      ...(pools.length > 0
        ? [
            table(
              [[`Pools in ${result.to.slice(0, 7)}`, "Pool", "Sealed", "Lent, not yet reported", "Free"], ...pools],
              1,
            ),
          ]
        : []),
      ...held.map(
        (pool) =>
          `The hub was restored, and lends ${cell(pool.team)} nothing until it has heard from ${count(pool.waitingFor, "more install")}.`,
      ),
    ].join("\n\n");
  });
  return EXIT.ok;
}
