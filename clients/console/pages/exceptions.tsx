import type { ComponentChildren, VNode } from "preact";
import type { ReplyOf } from "../../../protocol/hub/api/index.ts";
import { lengthOf } from "../../../protocol/trail/wording/hub.ts";
import { printable } from "../../../system/text.ts";
import { call } from "../api.ts";
import { money, named } from "../format.ts";
import { useLoad } from "../load.ts";
import { Action } from "../parts/dialog.tsx";
import { Page, Section, Tabs } from "../parts/page.tsx";
import { Empty, Loaded } from "../parts/states.tsx";
import { Pager, pagingIn } from "../parts/table.tsx";
import { InstallLink, PersonLink, Time } from "../parts/values.tsx";
import { here, link, useQuery } from "../router.ts";
import { useMe } from "../session.ts";

type Request = ReplyOf<"GET /api/exceptions">["exceptions"][number];

export function ExceptionsPage(): VNode {
  const past = useQuery().past === "rejected" ? "rejected" : "ended";
  const tabs = [
    [here({ past: undefined }), "Ended"],
    [here({ past: "rejected" }), "Rejected"],
  ] as const;
  return (
    <Page
      title="Exceptions"
      about="A developer can ask to lift a rule for a while, or for more budget, as far as the signed policy allows."
    >
      <Section title="Waiting">
        <Requests state="waiting" none="No request waits">
          Ask for one with <code>garrison exception request</code>, on the machine that needs it.
        </Requests>
      </Section>
      <Section title="In force">
        <Requests state="approved" none="No exception is in force">
          The policy holds as it was signed.
        </Requests>
      </Section>
      <Section
        title="Earlier"
        actions={<Tabs label="Earlier requests" links={tabs} current={past === "ended" ? "Ended" : "Rejected"} />}
      >
        <Requests state={past} none={`None has ${past === "ended" ? "ended" : "been rejected"}`}>
          Requests are kept here with their reasons.
        </Requests>
      </Section>
    </Page>
  );
}

function Requests({
  state,
  none,
  children,
}: {
  state: Request["state"];
  none: string;
  children: ComponentChildren;
}): VNode {
  return (
    <Loaded from={useLoad("GET /api/exceptions", { query: { state, ...pagingIn(useQuery(), state) } })}>
      {({ exceptions, total }) =>
        total === 0 ? (
          <Empty title={none}>{children}</Empty>
        ) : (
          <>
            <ul class="requests card">
              {exceptions.map((request) => (
                <Item key={request.id} request={request} />
              ))}
            </ul>
            <Pager total={total} name={state} />
          </>
        )
      }
    </Loaded>
  );
}

function termsOf({ rule, secs, usd }: Request): string {
  return usd === null ? `Lift ${named(rule)} for ${lengthOf(secs ?? 0)}` : `Add ${money(usd)} to this month's budget`;
}

function Item({ request }: { request: Request }): VNode {
  const { install, host, team, rule, reason, askedAt, decidedBy, expires, state } = request;
  return (
    <li>
      <div class="stack">
        <strong>{termsOf(request)}</strong>
        <blockquote>{printable(reason)}</blockquote>
        <p class="muted small">
          <PersonLink of={request} /> asked <Time at={askedAt} /> on <InstallLink id={install} host={host} />
          {team !== null && `, in ${named(team)}`}.{" "}
          {decidedBy !== null && `${state === "rejected" ? "Rejected" : "Approved"} by ${named(decidedBy)}. `}
          {expires !== null && (
            <>
              It {state === "ended" ? "ended" : "ends"} <Time at={expires} />.{" "}
            </>
          )}
          {state === "ended" && decidedBy === null && "Nobody decided in time. "}
          {state === "waiting" &&
            (rule === null ? (
              <a href={link("/spend", { install, by: "model" })}>See its spend</a>
            ) : (
              <a href={link("/activity", { install, rule })}>See what the rule stopped</a>
            ))}
        </p>
      </div>
      {useMe().isAdmin && (
        <div class="row">
          <Decisions request={request} />
        </div>
      )}
    </li>
  );
}

function Decisions({ request }: { request: Request }): VNode | null {
  const { id, state, personId, host, rule, secs, usd } = request;
  const isOwn = useMe().person.id === personId;
  const name = named(host, "the install");
  const reject = (done: string) => (): Promise<string> =>
    call("POST /api/exceptions/:id/reject", { params: { id } }).then(() => done);
  if (state === "approved")
    return (
      <Action verb="End now" look="danger" title="End this exception?" run={reject("Ended the exception.")}>
        <p>
          {usd === null
            ? `The rule ${named(rule)} denies again on ${name}`
            : `What is left of the extra ${money(usd)} is taken from ${name}`}
          , from its next sync.
        </p>
      </Action>
    );
  if (state !== "waiting") return null;
  return (
    <>
      {isOwn && <span class="muted small">Another admin must approve your own request.</span>}
      <Action verb="Reject" look="danger" title="Reject this request?" run={reject("Rejected the request.")}>
        <p>
          Nothing changes on {name}. The answer shows in its <code>garrison status</code>, and it can ask again.
        </p>
      </Action>
      {!isOwn && (
        <Action
          verb="Approve"
          look="primary"
          title="Approve this request?"
          run={() => call("POST /api/exceptions/:id/approve", { params: { id } }).then(() => "Approved the request.")}
        >
          <p>
            {usd === null
              ? `For ${lengthOf(secs ?? 0)} from now, the rule ${named(rule)} asks the developer on ${name}, where it would have denied.`
              : `${name} may spend ${money(usd)} more this month, from its team's pool.`}
          </p>
          <p>The hub's log records that you approved it.</p>
        </Action>
      )}
    </>
  );
}
