import { type Exception, plainInstallId, type RepositoryRule, type Team } from "./schemas.ts";

interface Named {
  readonly id?: string | undefined;
}

/** These are the parts of a policy that name each other. */
interface Tables {
  readonly endpoints: readonly (Named & { default: boolean; metered: boolean; usd_per_million?: object | undefined })[];
  readonly seats: readonly { readonly install: string; readonly team?: string | undefined }[];
  readonly commands: readonly Named[];
  readonly tools: readonly Named[];
  readonly teams: readonly Team[];
  readonly repositories: readonly RepositoryRule[];
  readonly exceptions: readonly Exception[];
}

interface Problem {
  readonly path: (string | number)[];
  readonly message: string;
}

/** Finds each name that is given twice or that names nothing. Either would leave it open which rules apply. */
export function referenceProblems(policy: Tables): Problem[] {
  const { endpoints, seats, teams, repositories, exceptions } = policy;
  const problems: Problem[] = [];
  const report = (message: string, ...path: Problem["path"]): void => void problems.push({ path, message });
  const namesIn = <Key extends string>(
    table: string,
    rows: readonly { [_ in Key]?: string }[],
    key: Key,
  ): Set<string> => {
    const names = new Set<string>();
    for (const [index, { [key]: name }] of rows.entries()) {
      if (name === undefined) continue;
      if (names.has(name)) report(`repeats "${name}"; give each its own`, table, index, key);
      names.add(name);
    }
    return names;
  };
  const endpointIds = namesIn("endpoints", endpoints, "id");
  const teamNames = namesIn("teams", teams, "name");
  namesIn("repositories", repositories, "id");
  namesIn("exceptions", exceptions, "id");

  for (const [table, rows] of Object.entries({ teams, repositories }))
    for (const [index, row] of rows.entries())
      for (const id of row.endpoints ?? [])
        if (!endpointIds.has(id)) report(`names "${id}", which is the id of no endpoint`, table, index, "endpoints");

  for (const [table, rows] of Object.entries({ seats, exceptions }))
    for (const [index, { team }] of rows.entries())
      if (team !== undefined && !teamNames.has(team))
        report(`names "${team}", which is the name of no team`, table, index, "team");

  const rules = [policy, ...teams, ...repositories].flatMap(({ commands, tools }) => [...commands, ...tools]);
  const ruleIds = new Set(rules.map(({ id }) => id));
  for (const [index, { rule }] of exceptions.entries())
    if (!ruleIds.has(rule)) report(`names "${rule}", which is the id of no rule`, "exceptions", index, "rule");

  return teams.length === 0 ? problems : [...problems, ...seatsInTwoTeams(policy), ...missingPrices(policy)];
}

function seatsInTwoTeams({ seats }: Tables): Problem[] {
  const teamOf = new Map<string, string>();
  return seats.flatMap(({ install, team }, index) => {
    if (team === undefined) return [];
    const first = teamOf.get(plainInstallId(install)) ?? team;
    teamOf.set(plainInstallId(install), first);
    const message = `differs from "${first}" in an earlier seat of this install; an install has one team`;
    return first === team ? [] : { path: ["seats", index, "team"], message };
  });
}

function missingPrices({ endpoints, teams }: Tables): Problem[] {
  return endpoints.flatMap((endpoint, index) => {
    if (!endpoint.metered || endpoint.usd_per_million) return [];
    const capped = teams.find(
      (team) => (team.pool ?? team.budget)?.usd_per_month !== undefined && isForTeam(endpoint, team),
    );
    if (!capped) return [];
    const message = `is required, because the team "${capped.name}" caps dollars; give the prices, or set metered = false`;
    return { path: ["endpoints", index, "usd_per_million"], message };
  });
}

/** Says whether a team, or an install with none, has an endpoint. */
export function isForTeam(endpoint: Named & { readonly default: boolean }, team: Team | undefined): boolean {
  return team?.endpoints ? team.endpoints.some((id) => id === endpoint.id) : endpoint.default;
}
