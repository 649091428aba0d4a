import type { VNode } from "preact";
import type { RequestTo } from "../../../protocol/hub/api/index.ts";
import { KINDS } from "../kinds.ts";
import { ActivityTabs, PagedEntries } from "../parts/entries.tsx";
import { Chips, Choice, PeriodChoice, TeamChoice } from "../parts/filters.tsx";
import { Page } from "../parts/page.tsx";
import { Empty } from "../parts/states.tsx";
import { useQuery } from "../router.ts";

export function ActivityPage(): VNode {
  const { from, to, team, person, install, kind, outcome, rule } = useQuery();
  const filters = { from, to, team, person, install, kind, outcome, rule } as RequestTo<"GET /api/activity">["query"];
  const empty = Object.values(filters).some((value) => value !== undefined) ? (
    <Empty title="No entry matches">
      Choose a longer period, or <a href="/activity">clear the filters</a>.
    </Empty>
  ) : (
    <Empty title="No activity yet">
      Each install sends its trail as it works. Entries never hold source text, prompts or answers.
    </Empty>
  );
  return (
    <Page
      title="Activity"
      about="Open an entry to see it exactly as it was sealed."
      actions={<ActivityTabs current="Entries" />}
    >
      <div class="filters">
        <PeriodChoice period={{ from, to }} any="Any time" />
        <Choice
          name="outcome"
          label="Outcome"
          any="All outcomes"
          options={[
            ["refused", "Refused"],
            ["observed", "Only observed"],
            ["spent", "Counted as spend"],
          ]}
        />
        <Choice
          name="kind"
          label="Kind"
          any="All kinds"
          options={Object.entries(KINDS).map(([kind, [name]]) => [kind, name])}
        />
        <TeamChoice />
        <Chips names={["person", "install", "rule"]} />
      </div>
      <PagedEntries filters={filters} empty={empty} />
    </Page>
  );
}
