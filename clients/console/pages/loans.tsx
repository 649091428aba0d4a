import type { VNode } from "preact";
import { money, named } from "../format.ts";
import { useLoad } from "../load.ts";
import { StateBadge } from "../parts/installs.tsx";
import { Page, Section } from "../parts/page.tsx";
import { Pools } from "../parts/pools.tsx";
import { Badge, Empty, Loaded } from "../parts/states.tsx";
import { Pager, pagingIn, Table } from "../parts/table.tsx";
import { InstallLink, PersonLink, Time } from "../parts/values.tsx";
import { thisMonth, wholeMonth } from "../period.ts";
import { link, useQuery } from "../router.ts";

export function LoansPage(): VNode {
  const { team, month = thisMonth().from.slice(0, 7) } = useQuery();
  return (
    <Page title={team === undefined ? "Loans" : `Loans to ${named(team)}`} back={["/spend", "Spend"]}>
      <Pools day={month} team={team} />
      {team !== undefined && (
        <Section
          title="Who holds it"
          about="The hub never takes a loan back from a machine that is offline, since it may have been spent there."
        >
          <Loans team={team} month={month} />
        </Section>
      )}
    </Page>
  );
}

function Loans({ team, month }: { team: string; month: string }): VNode {
  return (
    <Loaded from={useLoad("GET /api/loans", { query: { team, month, ...pagingIn(useQuery()) } })}>
      {({ loans, total }) =>
        total === 0 ? (
          <Empty title="Nothing is lent">An install borrows from its team's pool when it syncs.</Empty>
        ) : (
          <>
            <Table
              label="Loans"
              rows={loans}
              columns={[
                {
                  head: "Host",
                  cell: ({ install, host, state }) => (
                    <>
                      <InstallLink id={install} host={host} /> {state !== "ok" && <StateBadge state={state} />}
                    </>
                  ),
                },
                { head: "Person", look: "wide", cell: (loan) => <PersonLink of={loan} /> },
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
                {
                  head: "Not reported",
                  look: "number",
                  cell: ({ outstandingUsd: usd }) =>
                    usd < -0.005 ? <Badge tone="bad">{money(-usd)} over</Badge> : money(Math.max(0, usd)),
                },
              ]}
            />
            <Pager total={total} />
          </>
        )
      }
    </Loaded>
  );
}
