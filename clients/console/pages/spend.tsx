import type { VNode } from "preact";
import type { ReplyOf, RequestTo } from "../../../protocol/hub/api/index.ts";
import { count, grouped } from "../../../system/text.ts";
import { pathOf } from "../api.ts";
import { compact, money, named, percent } from "../format.ts";
import { useLoad } from "../load.ts";
import { Chips, PeriodChoice, TeamChoice } from "../parts/filters.tsx";
import { Page, Section, Tabs } from "../parts/page.tsx";
import { Pools } from "../parts/pools.tsx";
import { Empty, Loaded } from "../parts/states.tsx";
import { Pager, pagingIn, Table } from "../parts/table.tsx";
import { SpendTrend } from "../parts/trends.tsx";
import { Download, Meter } from "../parts/values.tsx";
import { type Period, periodIn, thisMonth } from "../period.ts";
import { here, link, type Query, useQuery } from "../router.ts";
import { useMe } from "../session.ts";

/** A row leads to its own spend by the next of these that is still open, and an install's row to its entries. */
const GROUPS = {
  team: { head: "Team", none: "No team" },
  person: { head: "Person", none: "Machines" },
  repository: { head: "Repository", none: "No remote" },
  agent: { head: "Agent", none: "Unnamed" },
  model: { head: "Model", none: "Unnamed" },
  install: { head: "Install", none: "Unnamed" },
};
type Group = keyof typeof GROUPS;
const ORDER = Object.keys(GROUPS) as Group[];

export function SpendPage(): VNode {
  const { isMember } = useMe();
  const query = useQuery();
  const period = periodIn(query, thisMonth());
  const groups = ORDER.filter((group) => !isMember || (group !== "team" && group !== "person"));
  const by = groups.find((group) => group === query.by) ?? (isMember ? "repository" : "team");
  const filters = Object.fromEntries(ORDER.map((group) => [group, query[group]]));
  const asked: RequestTo<"GET /api/spend.csv">["query"] = { ...filters, ...period, by };
  const spend = useLoad("GET /api/spend", { query: { ...asked, ...pagingIn(query) } });
  const { sum } = spend.data ?? {};
  return (
    <Page
      title="Spend"
      about={`This is what ${isMember ? "your " : ""}installs have sealed in their trails, at the policy's prices.`}
      actions={spend.data && <Download href={pathOf("GET /api/spend.csv", { query: asked })}>Export CSV</Download>}
    >
      <div class="filters">
        <PeriodChoice period={period} />
        <TeamChoice />
        <Chips names={ORDER.slice(1)} />
      </div>
      {sum && sum.requests + sum.usd > 0 && (
        <p class="total">
          <strong>{money(sum.usd)}</strong>{" "}
          <span class="muted">
            for {count(sum.requests, "request")} and {compact(sum.tokens)} tokens
          </span>
        </p>
      )}
      <SpendTrend period={period} filters={filters} />
      {!isMember && <Pools day={period.to} team={query.team} />}
      <Section
        title="Breakdown"
        actions={
          <Tabs
            label="Group by"
            current={GROUPS[by].head}
            links={groups.map((group) => [here({ by: group }), GROUPS[group].head])}
          />
        }
      >
        <Loaded from={spend}>{(data) => <Breakdown data={data} by={by} filters={filters} period={period} />}</Loaded>
      </Section>
    </Page>
  );
}

function Breakdown({
  data: { rows, total, sum },
  by,
  filters,
  period,
}: {
  data: ReplyOf<"GET /api/spend">;
  by: Group;
  filters: Query;
  period: Period;
}): VNode {
  if (total === 0) return <Empty title="Nothing to break down">Choose a longer period, or remove a filter.</Empty>;
  const next = ORDER.slice(ORDER.indexOf(by) + 1).find((group) => filters[group] === undefined) ?? "install";
  const behind = (key: string): string =>
    by === "install"
      ? link("/activity", { install: key, team: filters.team, outcome: "spent", ...period })
      : here({ [by]: key, by: next });
  return (
    <>
      <Table
        label={`Spend by ${by}`}
        rows={rows}
        columns={[
          {
            head: GROUPS[by].head,
            cell: ({ key, label }) => <a href={behind(key)}>{named(label, GROUPS[by].none)}</a>,
          },
          {
            head: "Share",
            look: "bar",
            cell: ({ usd }) => (
              <>
                <Meter whole={sum.usd} parts={{ spent: usd }} />
                <span>{percent(usd, sum.usd)}</span>
              </>
            ),
          },
          { head: "Spend", look: "number", cell: ({ usd }) => money(usd) },
          { head: "Requests", look: "number", cell: ({ requests }) => grouped(requests) },
          { head: "Tokens", look: "number", cell: ({ tokens }) => compact(tokens) },
        ]}
      />
      <Pager total={total} />
    </>
  );
}
