import type { VNode } from "preact";
import { KINDS } from "../kinds.ts";
import { useLoad } from "../load.ts";
import { Page, Section } from "../parts/page.tsx";
import { PersonFacts } from "../parts/people.tsx";
import { Callout, Loaded } from "../parts/states.tsx";
import { Table } from "../parts/table.tsx";
import { link } from "../router.ts";
import { useMe } from "../session.ts";

export function RecordedPage(): VNode {
  const { id } = useMe().person;
  const own = (path: string, kind?: string): string => link(path, { person: id, kind });
  return (
    <Page
      title="What is recorded about you"
      about="You, this hub's admins and its auditors can see it. Other members cannot."
    >
      <Callout tone="good" title="What the hub never gets">
        <p>Your source text, prompts, models' answers, commands' output and providers' keys are not in a trail.</p>
      </Callout>
      <Section
        title="From your sign-in"
        about="The hub also keeps your identity provider's id for you. Its log has each of your sign-ins, enrolments and exports, under an id."
      >
        <Loaded from={useLoad("GET /api/people/:id", { params: { id } })}>
          {(person) => <PersonFacts person={person} />}
        </Loaded>
      </Section>
      <Section title="From each install">
        <p>
          The hub keeps the host name, key, versions and last contact of <a href={own("/installs")}>your installs</a>,
          what they have borrowed from the pool, and <a href="/exceptions">your requests</a> with their reasons. It
          keeps each trail for good, and adds up <a href={own("/spend")}>your spend</a> from it. You can download a
          trail from its install's page.
        </p>
      </Section>
      <Section
        title="In a trail"
        about="Every entry has its time, and one about work has the team and the repository's remote. Open a kind to read your own entries, field by field."
      >
        <Table
          label="Kinds of entry"
          rows={Object.entries(KINDS)}
          columns={[
            { head: "Kind", cell: ([kind, [name]]) => <a href={own("/activity", kind)}>{name}</a> },
            { head: "Holds", look: "wide", cell: ([, [, holds]]) => holds },
          ]}
        />
      </Section>
    </Page>
  );
}
