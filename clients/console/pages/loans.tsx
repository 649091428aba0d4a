import type { VNode } from "preact";
import { money, monthName, named } from "../format.ts";
import { useLoad } from "../load.ts";
import { StateBadge } from "../parts/installs.tsx";
import { Page } from "../parts/page.tsx";
import { Empty, Loaded } from "../parts/states.tsx";
import { Pager, pagingIn, Table } from "../parts/table.tsx";
import { InstallLink, PersonLink, Time } from "../parts/values.tsx";
import { wholeMonth } from "../period.ts";
import { link, useQuery } from "../router.ts";

export function LoansPage(): VNode {
  const query = useQuery();
  const { team = "", month } = query;
  const load = useLoad("GET /api/loans", { query: { team, month, ...pagingIn(query) } });
  return (
    <Page
      title={`Lent from the pool of ${named(team, "no team")}${load.data ? ` in ${monthName(load.data.month)}` : ""}`}
      back={["/spend", "Spend"]}
      about="The hub never takes a loan back from a machine that is offline, since it may have been spent there."
    >
      <Loaded from={load}>
        {({ month, loans, total }) =>
          total === 0 ? (
            <Empty title="Nothing is lent">An install borrows from its team's pool when it syncs.</Empty>
          ) : (
            <>
              <Table
                label="Loans"
                rows={loans}
                columns={[
                  { head: "Host", cell: ({ install, host }) => <InstallLink id={install} host={host} /> },
                  { head: "Person", look: "wide", cell: (loan) => <PersonLink of={loan} /> },
                  { head: "State", cell: ({ state }) => <StateBadge state={state} /> },
                  { head: "Last contact", cell: ({ lastSeen }) => <Time at={lastSeen} /> },
                  { head: "Lent", look: "number", cell: ({ lentUsd }) => money(lentUsd) },
                  {
                    head: "Spent",
                    look: "number",
                    cell: ({ install, sealedUsd }) => (
                      <a href={link("/spend", { team, install, by: "model", ...wholeMonth(month) })}>
                        {money(sealedUsd)}
                      </a>
                    ),
                  },
                  { head: "Not reported", look: "number", cell: ({ outstandingUsd }) => money(outstandingUsd) },
                ]}
              />
              <Pager total={total} />
            </>
          )
        }
      </Loaded>
    </Page>
  );
}
