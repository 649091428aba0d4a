import type { VNode } from "preact";
import type { ReplyOf } from "../../../protocol/hub/api/index.ts";
import type { InstallState } from "../../../protocol/hub/api/installs.ts";
import { named } from "../format.ts";
import { useLoad } from "../load.ts";
import { link } from "../router.ts";
import { useMe } from "../session.ts";
import { Section } from "./page.tsx";
import { Badge, Empty, Loaded, type Tone } from "./states.tsx";
import { Table } from "./table.tsx";
import { Copyable, InstallLink, PersonLink, Time } from "./values.tsx";

type Install = ReplyOf<"GET /api/installs">["installs"][number];

export const STATES: Record<InstallState, { label: string; tone: Tone; meaning: string }> = {
  ok: { label: "Active", tone: "good", meaning: "It holds a seat, and its trail agrees with the hub's copy." },
  pending: {
    label: "No seat",
    tone: "warn",
    meaning: "An install cannot work until it has synced, has a team, and its person's sign-in is current.",
  },
  silent: {
    label: "Silent",
    tone: "warn",
    meaning: "A grant has ended with no sync. The machine may only be switched off.",
  },
  forked: {
    label: "Forked",
    tone: "bad",
    meaning: "One key has signed two histories, so a machine was cloned or a trail was rewritten.",
  },
  rolled_back: {
    label: "Rolled back",
    tone: "bad",
    meaning: "The trail is shorter than the one that the hub cosigned, so it was cut or restored from a backup.",
  },
  revoked: { label: "Revoked", tone: "plain", meaning: "It may not work. The hub still takes its trail." },
};

export function StateBadge({ state }: { state: InstallState }): VNode {
  return <Badge tone={STATES[state].tone}>{STATES[state].label}</Badge>;
}

export function InstallTable({
  installs,
  sorted,
  withPerson,
}: {
  installs: readonly Install[];
  sorted?: { sort: string; order: string };
  withPerson: boolean;
}): VNode {
  return (
    <Table
      label="Installs"
      rows={installs}
      sorted={sorted}
      columns={[
        { head: "Host", sort: "host", cell: ({ id, host }) => <InstallLink id={id} host={host} /> },
        withPerson && { head: "Person", sort: "person", look: "wide", cell: (install) => <PersonLink of={install} /> },
        { head: "State", sort: "state", cell: ({ state }) => <StateBadge state={state} /> },
        { head: "Team", sort: "team", cell: ({ team }) => named(team) },
        { head: "Garrison", sort: "version", cell: ({ version }) => named(version) },
        {
          head: "Policy",
          sort: "policyVersion",
          cell: ({ policyVersion }) => (policyVersion === null ? "None" : `v${policyVersion}`),
        },
        { head: "Last contact", sort: "lastSeen", cell: ({ lastSeen }) => <Time at={lastSeen} /> },
      ]}
    />
  );
}

export function InstallsOf({ person, title }: { person: string; title: string }): VNode {
  const own = useMe().person.id === person;
  return (
    <Section title={title}>
      <Loaded from={useLoad("GET /api/installs", { query: { person, sort: "lastSeen", order: "desc", limit: 10 } })}>
        {({ installs, total }) => (
          <>
            {total > 0 && <InstallTable installs={installs} withPerson={false} />}
            {total === 0 &&
              (own ? (
                <NoOwnInstalls />
              ) : (
                <Empty title="No installs yet">This person has signed in, but has not enrolled a machine.</Empty>
              ))}
            {total > installs.length && (
              <p class="pager">
                <a href={link("/installs", { person })}>All {total} installs</a>
              </p>
            )}
          </>
        )}
      </Loaded>
    </Section>
  );
}

export function NoOwnInstalls(): VNode {
  return (
    <>
      <Empty title="No installs yet">To enrol a machine, run the command below on it.</Empty>
      <EnrolCommand />
    </>
  );
}

export function EnrolCommand({ tokenFile }: { tokenFile?: string }): VNode {
  const { url, rootFingerprints } = useMe().hub;
  return (
    <Copyable
      what="the command"
      text={`garrison enrol ${url} --root ${rootFingerprints[0]}${tokenFile ? ` --token-file ${tokenFile}` : ""}`}
    />
  );
}
