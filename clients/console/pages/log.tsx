import type { VNode } from "preact";
import { LOG_KINDS } from "../kinds.ts";
import { ActivityTabs, PagedEntries } from "../parts/entries.tsx";
import { Choice, PeriodChoice } from "../parts/filters.tsx";
import { Page } from "../parts/page.tsx";
import { Empty } from "../parts/states.tsx";
import { useQuery } from "../router.ts";

export function LogPage(): VNode {
  const { from, to, kind } = useQuery();
  return (
    <Page
      title="The hub's log"
      about="The hub signs every change that is made here, with who made it."
      actions={<ActivityTabs current="The hub's log" />}
    >
      <div class="filters">
        <PeriodChoice period={{ from, to }} any="Any time" />
        <Choice name="kind" label="Kind" any="All kinds" options={Object.entries(LOG_KINDS)} />
      </div>
      <PagedEntries
        filters={{ install: "hub", from, to, kind }}
        empty={
          <Empty title="No entry matches">
            Choose a longer period, or <a href="/log">clear the filters</a>.
          </Empty>
        }
      />
    </Page>
  );
}
