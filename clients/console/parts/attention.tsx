import type { VNode } from "preact";
import type { ReplyOf } from "../../../protocol/hub/api/index.ts";
import type { InstallState } from "../../../protocol/hub/api/installs.ts";
import { count } from "../../../system/text.ts";
import { money, named, percent, relative } from "../format.ts";
import { link } from "../router.ts";
import { STATES } from "./installs.tsx";
import { Callout, type Tone } from "./states.tsx";

type Overview = ReplyOf<"GET /api/overview">;

interface Item {
  readonly tone: Tone;
  readonly title: string;
  readonly detail: string;
  readonly href: string;
}

const GRAVEST_FIRST: readonly Tone[] = ["bad", "warn", "info"];

const TROUBLES: readonly (readonly [state: InstallState, one: string, many: string])[] = [
  ["forked", "install has a forked trail", "installs have forked trails"],
  ["rolled_back", "install has rolled its trail back", "installs have rolled their trails back"],
  ["silent", "install is silent", "installs are silent"],
  ["pending", "install has no seat", "installs have no seat"],
];

function itemsOf({ installs, lowPools, waitingRequests, expiring, policy }: Overview): Item[] {
  const items: Item[] = TROUBLES.filter(([state]) => installs[state] > 0).map(([state, one, many]) => ({
    tone: STATES[state].tone,
    title: count(installs[state], one, many),
    detail: STATES[state].meaning,
    href: link("/installs", { state }),
  }));
  for (const { team, sealedUsd, poolUsd, waitingFor } of lowPools) {
    const spent = {
      title: `The pool of ${named(team)} is ${percent(sealedUsd, poolUsd)} spent`,
      detail: `${money(Math.max(0, poolUsd - sealedUsd))} of ${money(poolUsd)} is left for this month.`,
    };
    const frozen = {
      title: `The pool of ${named(team)} lends nothing`,
      detail: `The hub was restored, and waits for ${count(waitingFor, "install")} to report.`,
    };
    items.push({
      ...(waitingFor > 0 ? frozen : spent),
      tone: sealedUsd >= poolUsd ? "bad" : "warn",
      href: link("/spend", { team, by: "person" }),
    });
  }
  for (const { version, expires, installs } of expiring) {
    const ended = Date.parse(expires) <= Date.now();
    const fix =
      version === policy?.version ? "Publish a version with a later date." : "Bring them to the newest version.";
    items.push({
      tone: ended ? "bad" : "warn",
      title: `Policy version ${version} ${ended ? "expired" : "expires"} ${relative(expires)}`,
      detail: `${count(installs, "install holds", "installs hold")} it, and no work runs under an expired policy. ${fix}`,
      href: "/policy",
    });
  }
  if (policy?.halted)
    items.push({
      tone: "warn",
      title: `The rollout of version ${policy.version} is halted`,
      detail: `${count(policy.installs, "install")} took it before that.`,
      href: "/policy",
    });
  if (waitingRequests > 0)
    items.push({
      tone: "info",
      title: `${count(waitingRequests, "request waits", "requests wait")} for a decision`,
      detail: "Someone needs a rule lifted, or more budget.",
      href: "/exceptions",
    });
  return items.sort((a, b) => GRAVEST_FIRST.indexOf(a.tone) - GRAVEST_FIRST.indexOf(b.tone));
}

export function Attention({ overview }: { overview: Overview }): VNode {
  const items = itemsOf(overview);
  if (items.length === 0)
    return (
      <Callout tone="good" title="Nothing needs attention">
        <p>Every trail agrees with the hub's copy, no pool is low, and no request waits.</p>
      </Callout>
    );
  return (
    <ul class="attention card">
      {items.map(({ tone, title, detail, href }) => (
        <li key={title}>
          <a href={href} class={tone}>
            <strong>{title}</strong> <span class="muted">{detail}</span>
          </a>
        </li>
      ))}
    </ul>
  );
}
