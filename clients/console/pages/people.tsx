import type { VNode } from "preact";
import type { RequestTo } from "../../../protocol/hub/api/index.ts";
import { count } from "../../../system/text.ts";
import { named } from "../format.ts";
import { useLoad } from "../load.ts";
import { Choice, Search } from "../parts/filters.tsx";
import { Page } from "../parts/page.tsx";
import { PERSON_STATES, PersonBadge } from "../parts/people.tsx";
import { Empty, Loaded } from "../parts/states.tsx";
import { Pager, pagingIn, Table } from "../parts/table.tsx";
import { PersonLink, Time } from "../parts/values.tsx";
import { link, useQuery } from "../router.ts";

export function PeoplePage(): VNode {
  const query = useQuery();
  const { q, state, sort = "name", order = "asc" } = query;
  const request = { query: { q, state, sort, order, ...pagingIn(query) } } as RequestTo<"GET /api/people">;
  return (
    <Page
      title="People"
      about="A person shows here after their first sign-in. Their groups give them a team and a role."
    >
      <div class="filters">
        <Search label="Search by name, address or id" />
        <Choice
          name="state"
          label="State"
          any="All states"
          options={Object.entries(PERSON_STATES).map(([state, [, label]]) => [state, label])}
        />
      </div>
      <Loaded from={useLoad("GET /api/people", request)}>
        {({ people, total }) =>
          total === 0 ? (
            <Empty title="Nobody matches">
              Try fewer words, or <a href="/people">clear the filters</a>.
            </Empty>
          ) : (
            <>
              <p class="tally" aria-live="polite">
                {count(total, "person", "people")}
              </p>
              <Table
                label="People"
                rows={people}
                sorted={{ sort, order }}
                columns={[
                  {
                    head: "Name",
                    sort: "name",
                    cell: ({ id, name }) => <PersonLink of={{ person: name, personId: id }} />,
                  },
                  { head: "Address", sort: "email", look: "wide", cell: ({ email }) => named(email) },
                  { head: "State", cell: (person) => <PersonBadge person={person} /> },
                  { head: "Role", cell: ({ role }) => role },
                  { head: "Groups", cell: ({ groups }) => named(groups.join(", ")) },
                  {
                    head: "Installs",
                    sort: "installs",
                    cell: ({ id, installs }) => (
                      <a href={link("/installs", { person: id })}>{count(installs, "install")}</a>
                    ),
                  },
                  {
                    head: "Last sign-in",
                    sort: "signedInAt",
                    cell: ({ signedInAt }) => (signedInAt ? <Time at={signedInAt} /> : "By link only"),
                  },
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
