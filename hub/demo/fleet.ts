import type { KeyObject } from "node:crypto";
import type { Role } from "../../protocol/hub/api/route.ts";
import { signBundle } from "../../protocol/policy/bundle.ts";
import { DAY_MS } from "../../system/clock.ts";
import type { HttpClient } from "../../system/net/client.ts";
import { decide } from "../exceptions/decide.ts";
import type { Hub } from "../hub.ts";
import { revokeInstall } from "../installs/revoke.ts";
import { signIn } from "../people/people.ts";
import { issueEnrolmentToken } from "../people/tokens.ts";
import { checkBundle, publish } from "../policies/publish.ts";
import { GeneratedInstall } from "./generated-install.ts";
import { type DemoVersion, demoPolicy } from "./policy.ts";
import { type Fate, HISTORY_DAYS, identityOf, type Member, makeRoster, poolsFor, SILENT_DAYS } from "./roster.ts";

export interface Stage {
  readonly hub: Hub;
  readonly http: HttpClient;
  readonly root: KeyObject;
  /** Sets the hub's clock back by so many days. The story only moves forwards, and ends at 0. */
  readonly setDaysAgo: (days: number) => void;
}

interface Fleet {
  /** This has the id of one person in each role. */
  readonly people: Readonly<Record<Role, string>>;
  /** This is the policy's next version, signed but not published. */
  readonly nextBundle: string;
}

/** Plays five weeks of a fleet's life against a hub. */
export async function generateFleet({ hub, http, root, setDaysAgo }: Stage): Promise<Fleet> {
  const roster = makeRoster(Date.now());
  const pools = poolsFor(roster, Date.now());
  setDaysAgo(HISTORY_DAYS);
  const lead = identityOf("Security lead", "security");
  const actor = { by: (await signIn(hub, lead)).id };
  const signed = (version: DemoVersion): string => signBundle(Buffer.from(demoPolicy(hub, version, pools)), [root]);
  const release = (version: DemoVersion, percent: number): Promise<unknown> =>
    publish(hub, actor, checkBundle(hub, signed(version)), percent);
  const online =
    ({ team }: Member) =>
    (): GeneratedInstall[] =>
      fleet.filter(({ member, install }) => member.team === team && member.fate !== "silent" && install.grant?.lease);
  const fleet: GeneratedInstall[] = roster.map((member) => new GeneratedInstall(hub, http, member, online(member)));
  const withFate = (fate: Fate): GeneratedInstall[] => fleet.filter(({ member }) => member.fate === fate);
  const healthy = (index: number): GeneratedInstall => withFate("ok")[index] as GeneratedInstall;

  await release(1, 100);
  const terms = { team: "ci", uses: 10, lifeSecs: (2 * HISTORY_DAYS * DAY_MS) / 1000, label: "Build runners" };
  const { token } = await issueEnrolmentToken(hub, actor, terms);
  for (const each of fleet) await each.enrol(token);

  setDaysAgo(SILENT_DAYS + 1);
  await release(2, 100);
  for (const each of fleet) {
    const { identity, fate } = each.member;
    if (identity && fate !== "lapsed") await signIn(hub, identity);
    await each.catchUp();
  }
  const ended = await healthy(0).ask({ rule: "no-publish", secs: 3600 }, "A hotfix has to go out by hand.");
  await decide(hub, { actor }, ended, "approved");
  const rejected = await healthy(3).ask({ rule: "no-production", secs: 3600 }, "It is quicker than the pipeline.");
  await decide(hub, { actor }, rejected, "rejected");

  setDaysAgo(1);
  await release(3, 40);
  for (const each of fleet) if (each.member.fate !== "silent") await each.catchUp();

  setDaysAgo(0);
  for (const each of fleet) if (each.member.fate !== "silent") await each.catchUp();
  for (const each of withFate("forked")) await each.contradict(each.install.lines.length + 1);
  for (const each of withFate("rolled_back")) await each.contradict(20);
  for (const each of withFate("revoked")) await revokeInstall(hub, actor, each.install.id);
  const inForce = await healthy(5).ask(
    { rule: "no-publish", secs: 14_400 },
    "The registry's move needs each package published again.",
  );
  await decide(hub, { actor }, inForce, "approved");
  await healthy(0).ask(
    { rule: "no-publish", secs: 7200 },
    "The release job is down, and 4.2.1 fixes a crash at start.",
  );
  await healthy(12).ask({ microUsd: 40_000_000 }, "Moving the ledger's tests takes more than my month has left.");

  await signIn(hub, lead);
  const auditor = await signIn(hub, identityOf("Auditor", "audit"));
  const people = { admin: actor.by, auditor: auditor.id, member: healthy(0).install.grant?.person ?? "" };
  return { people, nextBundle: signed(4) };
}
