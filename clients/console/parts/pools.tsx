import type { VNode } from "preact";
import { count } from "../../../system/text.ts";
import { money, monthName, named, percent } from "../format.ts";
import { useLoad } from "../load.ts";
import { thisMonth, wholeMonth } from "../period.ts";
import { link } from "../router.ts";
import { Section } from "./page.tsx";
import { Badge, Empty, Loaded } from "./states.tsx";
import { Table } from "./table.tsx";
import { Meter } from "./values.tsx";

/** Shows the pools of the month that `day` is in. */
export function Pools({ day, team }: { day: string; team: string | undefined }): VNode {
  const month = /^\d{4}-(0[1-9]|1[0-2])/.exec(day)?.[0];
  const about =
    month && !thisMonth().from.startsWith(month)
      ? "Each pool has the size that the newest policy gives it, which may differ from its size in that month."
      : "The hub lends each install part of its team's pool. What is lent may already be spent on a machine that has not reported.";
  return (
    <Section title={month ? `Pools in ${monthName(month)}` : "Pools"} about={about}>
      <Loaded from={useLoad("GET /api/pools", { query: { month } })}>
        {({ month, pools }) => {
          const rows = pools.filter((pool) => team === undefined || pool.team === team);
          if (rows.length === 0)
            return (
              <Empty title="No pool">
                To cap a team as a whole, give it <code>{"pool = { usd_per_month = 500 }"}</code> in the policy.
              </Empty>
            );
          const spendOf = (team: string): string => link("/spend", { team, by: "person", ...wholeMonth(month) });
          return (
            <Table
              label="Pools"
              rows={rows}
              columns={[
                {
                  head: "Team",
                  cell: ({ team, waitingFor }) => (
                    <>
                      <a href={spendOf(team)}>{named(team)}</a>{" "}
                      {waitingFor > 0 && <Badge tone="warn">Waits for {count(waitingFor, "install")}</Badge>}
                    </>
                  ),
                },
                {
                  head: "Used",
                  look: "bar",
                  cell: ({ poolUsd, sealedUsd, outstandingUsd }) => (
                    <>
                      <Meter whole={poolUsd} parts={{ spent: sealedUsd, lent: outstandingUsd }} />
                      <span>{percent(sealedUsd, poolUsd)}</span>
                    </>
                  ),
                },
                {
                  head: "Spent",
                  look: "number",
                  cell: ({ team, sealedUsd }) => (
                    <a class="key spent" href={spendOf(team)}>
                      {money(sealedUsd)}
                    </a>
                  ),
                },
                {
                  head: "Lent, not reported",
                  look: "number",
                  cell: ({ team, outstandingUsd }) => (
                    <a class="key lent" href={link("/loans", { team, month })}>
                      {money(outstandingUsd)}
                    </a>
                  ),
                },
                { head: "Free", look: "number", cell: ({ freeUsd }) => money(freeUsd) },
                { head: "Pool", look: "number", cell: ({ poolUsd }) => money(poolUsd) },
              ]}
            />
          );
        }}
      </Loaded>
    </Section>
  );
}
