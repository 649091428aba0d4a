import type { VNode } from "preact";
import type { ReplyOf } from "../../../protocol/hub/api/index.ts";
import { count } from "../../../system/text.ts";
import { call } from "../api.ts";
import { date, named, percent } from "../format.ts";
import { useLoad } from "../load.ts";
import { Action } from "../parts/dialog.tsx";
import { FirstSteps } from "../parts/first-steps.tsx";
import { Page, Section } from "../parts/page.tsx";
import { Badge, Empty, Loaded } from "../parts/states.tsx";
import { Pager, pagingIn, Table } from "../parts/table.tsx";
import { Meter, Time } from "../parts/values.tsx";
import { link, useQuery } from "../router.ts";
import { useMe } from "../session.ts";

type Policies = ReplyOf<"GET /api/policies">;
type Policy = Policies["policies"][number];

export function PolicyPage(): VNode {
  const { isAdmin } = useMe();
  return (
    <Page
      title="Policy"
      about="The hub hands out policies that your root key signed. It cannot write or change one."
      actions={
        isAdmin && (
          <a class="button primary" href="/publish">
            Publish a version
          </a>
        )
      }
    >
      <Loaded from={useLoad("GET /api/policies", { query: { limit: 1 } })}>
        {({ policies: [newest], spread }) =>
          newest ? (
            <>
              <Newest policy={newest} spread={spread} />
              <History />
            </>
          ) : (
            <FirstSteps hasPolicy={false} />
          )
        }
      </Loaded>
    </Page>
  );
}

function Newest({ policy, spread }: { policy: Policy; spread: Policies["spread"] }): VNode {
  const { name, version, halted, expires } = policy;
  const fleet = spread.reduce((sum, { installs }) => sum + installs, 0);
  const expired = Date.parse(expires) <= Date.now();
  const badge = halted ? (
    <Badge tone="warn">Halted</Badge>
  ) : policy.percent < 100 ? (
    <Badge tone="info">Rolling out to {policy.percent}%</Badge>
  ) : (
    <Badge tone="good">Goes to every install</Badge>
  );
  return (
    <section class="card stack" aria-label="The newest version">
      <div class="heading">
        <div>
          <div class="row">
            <h2>
              {named(name)}, version {version}
            </h2>
            {expired ? <Badge tone="bad">Expired</Badge> : badge}
          </div>
          <p class="muted">
            It {expired ? "expired" : "expires"} <Time at={expires} />.{" "}
            <a href={`/policy/${version}`}>See what it changed</a>.
          </p>
        </div>
        {useMe().isAdmin && (
          <div class="row">
            <Rollout key={version} policy={policy} />
          </div>
        )}
      </div>
      {fleet === 0 ? (
        <Empty title="No install holds it yet">
          <a href="/">The overview</a> says how to enrol the first.
        </Empty>
      ) : (
        <Table
          label="What installs hold"
          rows={spread}
          columns={[
            {
              head: "In force",
              cell: (row) => (row.version === null ? "No signed policy yet" : `Version ${row.version}`),
            },
            {
              head: "Share",
              look: "bar",
              cell: (row) => (
                <>
                  <Meter whole={fleet} parts={{ [row.version === version ? "spent" : "older"]: row.installs }} />
                  <span>{percent(row.installs, fleet)}</span>
                </>
              ),
            },
            {
              head: "Held by",
              look: "number",
              cell: (row) => (
                <a href={link("/installs", { policyVersion: row.version ?? "none" })}>
                  {count(row.installs, "install")}
                </a>
              ),
            },
          ]}
        />
      )}
      {fleet > 0 && policy.percent < 100 && (
        <p class="muted small">A rollout picks installs by their ids, so in a small fleet its share is rough.</p>
      )}
    </section>
  );
}

function Rollout({ policy: { version, percent, halted } }: { policy: Policy }): VNode {
  const verb = halted ? "Resume" : "Widen";
  const widen = async (fields: FormData): Promise<string> => {
    const now = await call("POST /api/rollout", { body: { percent: Number(fields.get("percent")), newest: version } });
    return `Version ${now.version} now goes to ${now.percent}% of installs.`;
  };
  return (
    <>
      {!halted && (
        <Action
          verb="Halt"
          look="danger"
          title={`Halt version ${version}?`}
          run={() =>
            call("POST /api/rollout", { body: { halt: true, newest: version } }).then(
              (now) => `Halted version ${now.version}.`,
            )
          }
        >
          <p>No more installs will be moved to it. Those that hold it keep it, since an install never goes back.</p>
          <p>To undo it for them too, sign the old text as version {version + 1}, and publish that.</p>
        </Action>
      )}
      {(halted || percent < 100) && (
        <Action verb={verb} title={`${verb} the rollout of version ${version}`} run={widen}>
          <p>
            It has gone to {percent}% of installs. Those that you add take it at once if they are online, and cannot go
            back.
          </p>
          <label>
            Percent of installs
            <input
              name="percent"
              type="number"
              min={percent}
              max={100}
              defaultValue={String(halted ? percent : 100)}
              required
            />
          </label>
        </Action>
      )}
    </>
  );
}

function History(): VNode {
  return (
    <Section title="History">
      <Loaded from={useLoad("GET /api/policies", { query: pagingIn(useQuery()) })}>
        {({ policies, total }) => (
          <>
            <Table
              label="History"
              rows={policies}
              columns={[
                { head: "Version", cell: ({ version }) => <a href={`/policy/${version}`}>Version {version}</a> },
                {
                  head: "By",
                  look: "wide",
                  cell: ({ publishedBy }) => named(publishedBy, "Recovered from an install"),
                },
                { head: "Published", cell: ({ publishedAt }) => <Time at={publishedAt} /> },
                { head: "Rollout", cell: ({ percent, halted }) => (halted ? `Halted at ${percent}%` : `${percent}%`) },
                { head: "Expires", cell: ({ expires }) => date(expires) },
                { head: "Checksum", cell: ({ checksum }) => <code>{checksum.slice(0, 12)}</code> },
              ]}
            />
            <Pager total={total} />
          </>
        )}
      </Loaded>
    </Section>
  );
}
