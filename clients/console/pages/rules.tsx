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
import { here, link, useQuery } from "../router.ts";

export function RulesPage(): VNode {
  const query = useQuery();
  const period = periodIn(query, lastDays(30));
  const { team, person, install, rule } = query;
  const filters = { team, person, install, rule };
  // Once a rule is chosen, the rows are the installs that met it.
  const by = rule === undefined ? "rule" : "install";
  const behind = (key: string, outcome?: string): string =>
    link("/activity", { ...filters, ...period, [by]: key, outcome });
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
        <Chips names={["person", "install", "rule"]} />
      </div>
      <RefusalTrend period={period} filters={filters} />
      <Section title={by === "rule" ? "Rules" : "Installs that met it"}>
        <Loaded from={useLoad("GET /api/refusals", { query: { ...filters, ...period, by, ...pagingIn(query) } })}>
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
                  label={`Refusals by ${by}`}
                  rows={rows}
                  columns={[
                    {
                      head: by === "rule" ? "Rule" : "Install",
                      cell: ({ key, label }) => <a href={behind(key)}>{named(label, "Unnamed")}</a>,
                    },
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
                    by === "rule" && {
                      head: "Installs",
                      look: "number",
                      cell: ({ key, installs }) => figure(installs, here({ rule: key })),
                    },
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
