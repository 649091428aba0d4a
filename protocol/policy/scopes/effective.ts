import { firstFew } from "../../../system/text.ts";
import type { Policy } from "../schema.ts";
import { matchesWildcard } from "../wildcard.ts";
import { isForTeam } from "./references.ts";
import { type Exception, plainInstallId, type RepositoryRule, type Team } from "./schemas.ts";

/** This says who works, where and when. */
export interface Circumstances {
  readonly team?: string | undefined;
  /** These are git remotes, as `canonicalRemote` spells them. */
  readonly remotes?: readonly string[] | undefined;
  readonly install?: string | undefined;
  /** No exception applies unless this is given. */
  readonly now?: number | undefined;
  readonly granted?: Granted | undefined;
}

/** This is what a hub has added for one install. The daemon has already held it to the policy's limits. */
export interface Granted {
  /** These are in force now. */
  readonly exceptions: readonly Exception[];
  /** This is added to `usd_per_month`. */
  readonly extraUsd: number;
}

/** A scope holds the tables of a policy that apply in some circumstances. */
export interface Scope {
  readonly team: Team | undefined;
  readonly repositories: readonly RepositoryRule[];
  readonly exceptions: readonly Exception[];
  readonly extraUsd?: number | undefined;
}

export function scopeOf(policy: Policy, { team, remotes = [], install, now = Infinity }: Circumstances): Scope {
  return {
    team: policy.teams.find(({ name }) => name === team),
    repositories: repositoriesMatching(policy, remotes),
    exceptions: exceptionsFor(policy, team, install).filter(({ expires }) => now < expires),
  };
}

export function repositoriesMatching({ repositories }: Policy, remotes: readonly string[]): RepositoryRule[] {
  return repositories.filter((rule) => remotes.some((remote) => matchesRemote(rule, remote)));
}

export function matchesRemote({ match }: RepositoryRule, remote: string): boolean {
  const matches = (pattern: string): boolean => matchesWildcard(pattern.toLowerCase(), remote);
  return typeof match === "string" ? matches(match) : match.some(matches);
}

/** Returns the exceptions of a team and of an install, whether or not they have expired. */
export function exceptionsFor(policy: Policy, team: string | undefined, install: string | undefined): Exception[] {
  return policy.exceptions.filter((each) =>
    each.install === undefined ? each.team === team : plainInstallId(each.install) === install,
  );
}

/**
 * Returns the policy with a scope's tables folded into its own: the endpoints that every list has, the team's budget,
 * and everyone's exclusions and rules. It keeps only the scope's exceptions, and leaves every other key as it is.
 */
export function effectivePolicy(policy: Policy, { team, repositories, exceptions, extraUsd }: Scope): Policy {
  const added = [...(team ? [team] : []), ...repositories];
  const budget = { ...policy.budget, ...team?.budget };
  if (extraUsd && budget.usd_per_month !== undefined) budget.usd_per_month += extraUsd;
  return {
    ...policy,
    endpoints: policy.endpoints.filter(
      (endpoint) =>
        isForTeam(endpoint, team) &&
        repositories.every(({ endpoints }) => endpoints?.some((id) => id === endpoint.id) ?? true),
    ),
    budget,
    content: { ...policy.content, exclude: [...policy.content.exclude, ...added.flatMap(({ exclude }) => exclude)] },
    commands: [policy, ...added].flatMap(({ commands }) => commands),
    tools: [policy, ...added].flatMap(({ tools }) => tools),
    exceptions: [...exceptions],
  };
}

/** Says whether the effective policy can differ from the policy as it is written. */
export function hasScopes({ teams, repositories, exceptions, endpoints }: Policy): boolean {
  return teams.length + repositories.length + exceptions.length > 0 || endpoints.some((each) => !each.default);
}

/** Once a policy has teams or a hub, having no seat must gain nothing. */
export function needsSeat({ seats_required, teams, hub }: Policy): boolean {
  return seats_required || teams.length > 0 || hub !== undefined;
}

/** Names a team and some repositories in a sentence. */
export function describeScope({ team, repositories }: Pick<Scope, "team" | "repositories">): string {
  const ids = repositories.map(({ id }) => `"${id}"`);
  const where = `in the ${ids.length === 1 ? "repository" : "repositories"} ${firstFew(ids, 3)}`;
  return [team && `for the team "${team.name}"`, ids.length > 0 && where].filter(Boolean).join(" ");
}
