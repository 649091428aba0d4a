import type { VNode } from "preact";
import { grouped } from "../../../system/text.ts";
import { named } from "../format.ts";
import { useLoad } from "../load.ts";
import { ActivityTabs } from "../parts/entries.tsx";
import { Chips, PeriodChoice, TeamChoice } from "../parts/filters.tsx";
import { Page, Section } from "../parts/page.tsx";
import { Empty, Loaded } from "../parts/states.tsx";
import { Pager, pagingIn, Table } from "../parts/table.tsx";
import { RefusalTrend } from "../parts/trends.tsx";
import { Meter } from "../parts/values.tsx";
import { lastDays, periodIn } from "../period.ts";
import { link, useQuery } from "../router.ts";

export function RulesPage(): VNode {
  const query = useQuery();
  const period = periodIn(query, lastDays(30));
  const filters = { team: query.team, person: query.person, install: query.install };
  const behind = (rule: string, outcome?: string): string =>
    link("/activity", { ...filters, ...period, rule, outcome });
  const figure = (amount: number, href: string): VNode =>
    amount > 0 ? <a href={href}>{grouped(amount)}</a> : <span class="muted">0</span>;
  return (
    <Page
      title="Refusals by rule"
      about="See which rule is in people's way, and what a rule in observe mode would stop."
      actions={<ActivityTabs current="By rule" />}
    >
      <div class="filters">
        <PeriodChoice period={period} />
        <TeamChoice />
        <Chips names={["person", "install"]} />
      </div>
      <RefusalTrend period={period} filters={filters} />
      <Section title="Rules">
        <Loaded from={useLoad("GET /api/refusals", { query: { ...filters, ...period, ...pagingIn(query) } })}>
          {({ rows, total }) => {
            if (total === 0)
              return (
                <Empty title="No rule was in anyone's way">
                  To try a new rule without stopping anyone, give it <code>mode = "observe"</code> in the policy.
                </Empty>
              );
            const most = Math.max(...rows.map(({ refused, observed }) => refused + observed));
            return (
              <>
                <Table
                  label="Refusals by rule"
                  rows={rows}
                  columns={[
                    { head: "Rule", cell: ({ key }) => <a href={behind(key)}>{named(key, "Unnamed")}</a> },
                    {
                      head: "How often",
                      look: "bar",
                      cell: ({ refused, observed }) => <Meter whole={most} parts={{ refused, observed }} />,
                    },
                    {
                      head: "Refused",
                      look: "number",
                      cell: ({ key, refused }) => figure(refused, behind(key, "refused")),
                    },
                    {
                      head: "Only observed",
                      look: "number",
                      cell: ({ key, observed }) => figure(observed, behind(key, "observed")),
                    },
                    { head: "Installs", look: "number", cell: ({ installs }) => grouped(installs) },
                  ]}
                />
                <Pager total={total} />
              </>
            );
          }}
        </Loaded>
      </Section>
    </Page>
  );
}
