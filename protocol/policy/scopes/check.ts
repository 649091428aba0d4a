import { canonicalUrl, displayUrl } from "../endpoints.ts";
import { ruleProblems } from "../examples.ts";
import type { Policy } from "../schema.ts";
import { matchesWildcard } from "../wildcard.ts";
import { exceptionSecsOf } from "./granted.ts";
import { isForTeam } from "./references.ts";
import { type Exception, plainInstallId, type RepositoryRule, type Team } from "./schemas.ts";

type Rule = Policy["commands" | "tools"][number];

const rulesOf = ({ commands, tools }: Pick<Policy, "commands" | "tools">): Rule[] => [...commands, ...tools];

/** Returns a sentence for each fault in the rules of teams and repositories, and each exception that can lift nothing. */
export function scopeProblems(policy: Policy): string[] {
  const content = { ...policy.content, patterns: [] };
  const ownIds = new Set(rulesOf(policy).map(({ id }) => id));
  const problemsIn = (table: Team | RepositoryRule): string[] => [
    ...ruleProblems({ ...table, content }),
    ...rulesOf(table)
      .filter(({ id }) => ownIds.has(id))
      .map(({ id }) => `The rule "${id}" has the id of one for everyone. Give it its own, since the trail names them.`),
  ];
  return [
    ...policy.teams.flatMap((team) => problemsIn(team).map((text) => `In the team "${team.name}": ${text}`)),
    ...policy.repositories.flatMap((each) => problemsIn(each).map((text) => `In the repository "${each.id}": ${text}`)),
    ...policy.exceptions.flatMap((exception) => exceptionProblem(policy, exception) ?? []),
  ];
}

function exceptionProblem(policy: Policy, { id, rule, team, install = "" }: Exception): string | undefined {
  const seats = policy.seats.filter((seat) => plainInstallId(seat.install) === plainInstallId(install));
  const names = team === undefined ? seats.map((seat) => seat.team) : [team];
  // An install with no seat yet could join any team.
  const teams = policy.teams.filter(({ name }) => names.length === 0 || names.includes(name));
  const named = [policy, ...teams, ...policy.repositories].flatMap(rulesOf).filter((each) => each.id === rule);
  if (named.some(({ decision }) => decision === "deny")) return undefined;
  const why = named.length === 0 ? "belongs to another team" : "does not deny";
  return `The exception "${id}" could never apply, because the rule "${rule}" ${why}. Name another rule, or remove it.`;
}

/** Returns a sentence for each table that is valid, but applies to nobody or leaves somebody nothing. */
export function scopeWarnings(policy: Policy, now: number): string[] {
  return [
    ...endpointWarnings(policy),
    ...policy.teams.flatMap((team) => teamWarnings(policy, team)),
    ...policy.repositories.flatMap((repository) => repositoryWarnings(policy, repository)),
    ...policy.exceptions.flatMap((exception) => exceptionWarnings(policy, exception, now)),
    ...hubWarnings(policy),
  ];
}

function hubWarnings(policy: Policy): string[] {
  const { hub, teams, repositories, budget } = policy;
  const useless = (table: Pick<Policy, "commands" | "tools">, team?: string): string[] =>
    rulesOf(table).flatMap(({ id, decision, mode, exception_secs }) => {
      if (exception_secs === undefined) return [];
      const [why] = sentences(
        !hub && "the policy has no [hub]",
        decision !== "deny" && "the rule does not deny",
        mode === "observe" && "the rule only observes",
        exceptionSecsOf(policy, team, id) === 0 && "another rule with that id allows no exception",
      );
      return why === undefined ? [] : `The rule "${id}" has exception_secs, which could never apply: ${why}.`;
    });
  return [
    ...[policy, ...repositories].flatMap((table) => useless(table)),
    ...teams.flatMap((team) => useless(team, team.name)),
    ...sentences(
      Boolean(hub?.max_extra_usd) &&
        [budget, ...teams.map((team) => team.budget)].every((each) => each?.usd_per_month === undefined) &&
        "hub.max_extra_usd could never apply: no budget has usd_per_month.",
    ),
  ];
}

function endpointWarnings({ endpoints, teams }: Policy): string[] {
  return endpoints.flatMap((endpoint) => {
    const name = `The endpoint "${endpoint.id ?? displayUrl(endpoint.base_url)}"`;
    const twin = endpoints.find(
      (other) =>
        other.default &&
        canonicalUrl(other.base_url) === canonicalUrl(endpoint.base_url) &&
        (endpoint.models ?? ["*"]).every((model) =>
          (other.models ?? ["*"]).some((each) => matchesWildcard(each, model)),
        ),
    );
    return sentences(
      !endpoint.default &&
        !teams.some((team) => isForTeam(endpoint, team)) &&
        `${name} could never apply: it has default = false, and no team lists it.`,
      !endpoint.default &&
        twin !== undefined &&
        `${name} has default = false, but another entry approves the same for everyone.`,
    );
  });
}

function teamWarnings(policy: Policy, team: Team): string[] {
  const name = `The team "${team.name}"`;
  const denied = new Set(
    policy.commands.flatMap(({ decision, mode, match }) => (decision === "deny" && mode === "enforce" ? match : [])),
  );
  const outranked = team.commands.filter(
    ({ decision, match }) => decision !== "deny" && [match].flat().every((each) => denied.has(each)),
  );
  return sentences(
    !policy.hub &&
      !policy.seats.some((seat) => seat.team === team.name) &&
      `${name} has no seat, so it applies to nobody.`,
    team.endpoints?.length === 0 && `${name} has no endpoint, so only builtin completions will work for it.`,
    ...outranked.map(
      ({ id }) => `${name} has the rule "${id}", which could never apply: a rule for everyone denies the same.`,
    ),
  );
}

function repositoryWarnings({ endpoints: all, teams }: Policy, repository: RepositoryRule): string[] {
  const { id, endpoints, exclude } = repository;
  const name = `The repository "${id}"`;
  const listed = all.filter((endpoint) => endpoints?.some((each) => each === endpoint.id));
  const stranded = listed.length > 0 ? teams.filter((team) => !listed.some((each) => isForTeam(each, team))) : [];
  const more = stranded.length > 1 ? ` and ${stranded.length - 1} more` : "";
  return sentences(
    ...[repository.match].flat().map((pattern) => patternWarning(name, pattern)),
    endpoints === undefined &&
      exclude.length + rulesOf(repository).length === 0 &&
      `${name} has no rule, so it changes nothing.`,
    stranded[0] &&
      `${name} shares no endpoint with the team "${stranded[0].name}"${more}, whose work there will be refused.`,
  );
}

function patternWarning(name: string, pattern: string): string | undefined {
  if (/^[\w-]+\//.test(pattern))
    return `${name} matches "${pattern}", whose host has no dot. If the host is missing, put it first, or the rules will not apply.`;
  return undefined;
}

function exceptionWarnings({ seats, teams, hub }: Policy, { id, install, expires }: Exception, now: number): string[] {
  const name = `The exception "${id}"`;
  const wanted = install === undefined ? undefined : plainInstallId(install);
  const seated = seats.some((seat) => plainInstallId(seat.install) === wanted);
  const impossible = wanted !== undefined && !seated && ((teams.length > 0 && !hub) || !/^[0-9a-f]{32}$/.test(wanted));
  return sentences(
    expires <= now && `${name} expired at ${new Date(expires).toISOString()}.`,
    impossible && `${name} could never apply: the install "${install}" has no seat.`,
  );
}

function sentences(...maybe: readonly (string | false | undefined)[]): string[] {
  return maybe.filter((each) => typeof each === "string");
}
