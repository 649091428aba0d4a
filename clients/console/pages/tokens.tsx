import type { VNode } from "preact";
import type { ReplyOf } from "../../../protocol/hub/api/index.ts";
import { grouped } from "../../../system/text.ts";
import { call } from "../api.ts";
import { named } from "../format.ts";
import { useLoad } from "../load.ts";
import { Action } from "../parts/dialog.tsx";
import { AddApiToken, AddInstall } from "../parts/new-token.tsx";
import { Page, Section } from "../parts/page.tsx";
import { Badge, Empty, Loaded } from "../parts/states.tsx";
import { Pager, pagingIn, Table } from "../parts/table.tsx";
import { Time } from "../parts/values.tsx";
import { useQuery } from "../router.ts";
import { useMe } from "../session.ts";

type Token = ReplyOf<"GET /api/tokens">["tokens"][number];

const STATES = { ok: "Valid", used_up: "Used up", expired: "Expired", revoked: "Revoked" };

const KINDS = {
  enrolment: {
    title: "Enrolment tokens",
    none: "A machine with no person, such as a build runner, needs one to enrol.",
    revoking: "No more machines can enrol with it. Those that already have keep working.",
  },
  api: {
    title: "API tokens",
    none: "Scripts and the command line need one to call this hub.",
    revoking: "Every script and command that uses it is refused from now on.",
  },
};

export function TokensPage(): VNode {
  const { isAdmin } = useMe();
  return (
    <Page
      title="Tokens"
      back={["/installs", "Installs"]}
      about="A token is shown once, when it is made."
      actions={
        isAdmin && (
          <>
            <AddApiToken />
            <AddInstall />
          </>
        )
      }
    >
      <Tokens kind="enrolment" />
      <Tokens kind="api" />
    </Page>
  );
}

function Tokens({ kind }: { kind: Token["kind"] }): VNode {
  const { isAdmin } = useMe();
  const { title, none } = KINDS[kind];
  return (
    <Section title={title}>
      <Loaded from={useLoad("GET /api/tokens", { query: { kind, ...pagingIn(useQuery(), kind) } })}>
        {({ tokens, total }) =>
          total === 0 ? (
            <Empty title="None yet">{none}</Empty>
          ) : (
            <>
              <Table
                label={title}
                rows={tokens}
                columns={[
                  { head: "Label", cell: ({ label, id }) => named(label, id.slice(0, 12)) },
                  {
                    head: "State",
                    cell: ({ state }) => <Badge tone={state === "ok" ? "good" : "plain"}>{STATES[state]}</Badge>,
                  },
                  kind === "api"
                    ? { head: "Role", cell: ({ role }) => role }
                    : { head: "Team", cell: ({ team }) => named(team) },
                  kind === "enrolment" && { head: "Uses left", cell: ({ usesLeft }) => grouped(usesLeft ?? 0) },
                  { head: "Ends", cell: ({ expiresAt }) => (expiresAt ? <Time at={expiresAt} /> : "Never") },
                  { head: "Made by", cell: ({ madeBy }) => named(madeBy) },
                  isAdmin && {
                    head: "Actions",
                    look: "actions",
                    cell: (token) => token.state === "ok" && <Revoke token={token} />,
                  },
                ]}
              />
              <Pager total={total} name={kind} />
            </>
          )
        }
      </Loaded>
    </Section>
  );
}

function Revoke({ token: { id, label, kind } }: { token: Token }): VNode {
  return (
    <Action
      verb="Revoke"
      look="danger"
      title={`Revoke the token “${named(label, id.slice(0, 12))}”?`}
      run={() => call("POST /api/tokens/:id/revoke", { params: { id } }).then(() => "Revoked the token.")}
    >
      <p>{KINDS[kind].revoking} This cannot be undone.</p>
    </Action>
  );
}
