import type { VNode } from "preact";
import type { ReplyOf } from "../../../protocol/hub/api/index.ts";
import { count, printable } from "../../../system/text.ts";
import { call, pathOf } from "../api.ts";
import { date, money, monthName, named } from "../format.ts";
import { useLoad } from "../load.ts";
import { Action } from "../parts/dialog.tsx";
import { RecentActivity } from "../parts/entries.tsx";
import { UsageFigures } from "../parts/figures.tsx";
import { STATES, StateBadge } from "../parts/installs.tsx";
import { Facts, Page, Section } from "../parts/page.tsx";
import { Callout, Empty, Loaded } from "../parts/states.tsx";
import { Table } from "../parts/table.tsx";
import { Download, PersonLink, Time } from "../parts/values.tsx";
import { wholeMonth } from "../period.ts";
import { link } from "../router.ts";
import { useMe } from "../session.ts";

type Props = { install: ReplyOf<"GET /api/installs/:id"> };

export function InstallPage({ id }: { id: string }): VNode {
  const { isAdmin } = useMe();
  const load = useLoad("GET /api/installs/:id", { params: { id } });
  const { data } = load;
  return (
    <Page
      title={named(data?.host, "Install")}
      back={["/installs", "Installs"]}
      badge={data && <StateBadge state={data.state} />}
      actions={data && isAdmin && <Actions install={data} />}
    >
      <Loaded from={load}>
        {(install) => (
          <>
            <Explanation install={install} />
            <Details install={install} />
            <div class="figures">
              <UsageFigures of={{ install: id }} />
            </div>
            <RecentActivity of={{ install: id }} />
            <Trails install={install} />
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Explanation({ install: { state, flag, seat, team } }: Props): VNode | null {
  if (state === "ok") return null;
  const { tone, meaning } = STATES[state];
  const noSeat =
    seat === "lapsed"
      ? "Its person must sign in again."
      : team === null
        ? "No team of the policy takes it. Add its person to a team's group, and have them enrol again."
        : "It gets its seat at its next sync.";
  return (
    <Callout tone={tone} title={state === "pending" ? "It cannot work yet" : meaning}>
      {state === "pending" && <p>{noSeat}</p>}
      {flag && (
        <p>
          {printable(flag.reason)} The hub noticed this <Time at={flag.at} />. Find out why; then run{" "}
          <code>garrison trail reset</code> on the machine, and clear the mark here.
        </p>
      )}
      {flag && flag.proof.length > 0 && (
        <details>
          <summary>Show the signed proof</summary>
          {flag.proof.map((text) => (
            <pre key={text}>{printable(text)}</pre>
          ))}
        </details>
      )}
    </Callout>
  );
}

function Details({ install }: Props): VNode {
  const { id, claimedId, team, version, policyVersion, enrolledAt, lastSeen, lease } = install;
  const policy = useMe().isMember ? (
    `Version ${policyVersion}`
  ) : (
    <a href={`/policy/${policyVersion}`}>Version {policyVersion}</a>
  );
  return (
    <Facts
      facts={{
        Person: <PersonLink of={install} />,
        Team: named(team),
        Policy: policyVersion === null ? "None" : policy,
        Garrison: named(version),
        "Last contact": <Time at={lastSeen} />,
        Enrolled: date(enrolledAt),
        Lease: lease ? (
          <a href={link("/spend", { install: id, by: "model", ...wholeMonth(lease.month) })}>
            {money(lease.usedUsd)} of {money(lease.ceilingUsd)} used in {monthName(lease.month)}
          </a>
        ) : undefined,
        Id: <code>{id}</code>,
        "Calls itself": claimedId === id ? undefined : <code>{claimedId}</code>,
      }}
    />
  );
}

function Actions({ install: { id, host, state, flag, personId } }: Props): VNode {
  const name = named(host, "this install");
  const clear = async (done: string): Promise<string> => {
    await call("POST /api/installs/:id/clear", { params: { id } });
    return done;
  };
  if (state === "revoked")
    return (
      <Action verb="Reinstate" title={`Reinstate ${name}?`} run={() => clear(`Took back the revocation of ${name}.`)}>
        <p>
          It can work again from its next sync, unless {personId !== null && "its person or "}its seat in the policy is
          revoked too.{flag && " This also clears the mark on its trail, and the proof."}
        </p>
      </Action>
    );
  return (
    <>
      {flag && (
        <Action
          verb="Clear the mark"
          title={`Clear the mark on ${name}?`}
          run={() => clear(`Cleared the mark on ${name}.`)}
        >
          <p>
            The hub drops its proof, so download the evidence first if you need it. Its log keeps the event. If the
            trail still disagrees, the mark comes back.
          </p>
        </Action>
      )}
      <Action
        verb="Revoke"
        look="danger"
        title={`Revoke ${name}?`}
        run={() => call("POST /api/installs/:id/revoke", { params: { id } }).then(() => `Revoked ${name}.`)}
      >
        <p>Its completions, turns and agents stop at once if it is online, and otherwise when its grant ends.</p>
        <p>Its trail is kept, and you can reinstate it later.</p>
      </Action>
    </>
  );
}

function Trails({ install: { id, trails } }: Props): VNode {
  return (
    <Section
      title="Trail"
      about={
        <>
          To get it with its cosigned checkpoint, run <code>garrison hub export --install {id} --out evidence</code>.
        </>
      }
    >
      {trails.length === 0 ? (
        <Empty title="No trail yet">The install sends it at its first sync.</Empty>
      ) : (
        <Table
          label="Trails"
          rows={trails}
          columns={[
            { head: "Trail", cell: ({ number }) => <span class="whole">Trail {number}</span> },
            { head: "Verifier key", look: "wide", cell: ({ key }) => <code>{printable(key)}</code> },
            {
              head: "Cosigned",
              cell: ({ signed, missing }) => (
                <span class="whole">
                  <a href={link("/activity", { install: id })}>{count(signed, "entry", "entries")}</a>
                  {missing > 0 && `, and ${missing} never sent`}
                </span>
              ),
            },
            {
              head: "Download",
              look: "actions",
              cell: ({ number, signed }) =>
                signed > 0 && (
                  <Download href={pathOf("GET /api/trails/:id/:number", { params: { id, number } })}>Download</Download>
                ),
            },
          ]}
        />
      )}
    </Section>
  );
}
