import type { VNode } from "preact";
import type { RequestTo } from "../../../protocol/hub/api/index.ts";
import { count } from "../../../system/text.ts";
import { useLoad } from "../load.ts";
import { Chips, Choice, Search, TeamChoice } from "../parts/filters.tsx";
import { InstallTable, NoOwnInstalls, STATES } from "../parts/installs.tsx";
import { AddInstall } from "../parts/new-token.tsx";
import { Page } from "../parts/page.tsx";
import { Empty, Loaded } from "../parts/states.tsx";
import { Pager, pagingIn } from "../parts/table.tsx";
import { useQuery } from "../router.ts";
import { useMe } from "../session.ts";

export function InstallsPage(): VNode {
  const { isAdmin, isMember } = useMe();
  const query = useQuery();
  const { q, state, team, person, policyVersion, sort = "host", order = "asc" } = query;
  const filters = { q, state, team, person, policyVersion };
  // The hub checks whatever the URL holds.
  const request = { query: { ...filters, sort, order, ...pagingIn(query) } } as RequestTo<"GET /api/installs">;
  const filtered = Object.values(filters).some((value) => value !== undefined);
  return (
    <Page
      title="Installs"
      about={
        isMember
          ? "These machines work under your name."
          : "An install is Garrison on one machine, enrolled by a person or with a token."
      }
      actions={
        !isMember && (
          <>
            <a class="button" href="/tokens">
              Tokens
            </a>
            {isAdmin && <AddInstall />}
          </>
        )
      }
    >
      <div class="filters">
        <Search label="Search by host, person, team or id" />
        <Choice
          name="state"
          label="State"
          any="All states"
          options={Object.entries(STATES).map(([state, { label }]) => [state, label])}
        />
        <TeamChoice />
        <Chips names={["person", "policyVersion"]} />
      </div>
      <Loaded from={useLoad("GET /api/installs", request)}>
        {({ installs, total }) => {
          if (total === 0 && filtered)
            return (
              <Empty title="No install matches">
                Try fewer words, or <a href="/installs">clear the filters</a>.
              </Empty>
            );
          if (total === 0 && isMember) return <NoOwnInstalls />;
          if (total === 0)
            return (
              <Empty title="No installs yet">
                A machine shows here as soon as it enrols. <a href="/">The overview</a> has the steps.
              </Empty>
            );
          return (
            <>
              <p class="tally" aria-live="polite">
                {count(total, "install")}
              </p>
              <InstallTable installs={installs} sorted={{ sort, order }} withPerson={!isMember} />
              <Pager total={total} />
            </>
          );
        }}
      </Loaded>
    </Page>
  );
}
