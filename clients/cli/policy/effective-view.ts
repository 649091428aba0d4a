import type { CompiledPolicy } from "../../../protocol/policy/compiled.ts";
import { displayUrl } from "../../../protocol/policy/endpoints.ts";
import type { Policy } from "../../../protocol/policy/schema.ts";
import { describeScope, needsSeat } from "../../../protocol/policy/scopes/effective.ts";
import type { RepositoryRule, Team } from "../../../protocol/policy/scopes/schemas.ts";
import { moment } from "../../../system/clock.ts";
import { table } from "../table.ts";
import type { EffectivePolicy } from "./lookup.ts";

const EVERYONE = "the policy";

/** `from` names the table that something came from. */
type Sourced<Fields> = Fields & { readonly from: string };

export interface EffectiveView {
  readonly team: string | undefined;
  readonly poolUsd: number | undefined;
  readonly remotes: readonly string[];
  readonly repositories: readonly string[];
  readonly endpoints: readonly Sourced<{ id: string | undefined; url: string; models: string[] | undefined }>[];
  readonly budget: readonly Sourced<{ key: string; value: string | number }>[];
  readonly exclude: readonly Sourced<{ pattern: string }>[];
  readonly commands: readonly Sourced<Policy["commands"][number]>[];
  readonly tools: readonly Sourced<Policy["tools"][number]>[];
  readonly exceptions: readonly { id: string; rule: string; expires: string; reason: string | undefined }[];
}

interface Layer extends Pick<Team, "exclude" | "commands" | "tools"> {
  readonly from: string;
  readonly endpoints?: readonly string[] | undefined;
}

function layersOf({ whole: { parsed }, scope: { team, repositories } }: CompiledPolicy): Layer[] {
  const layer = (each: Team | RepositoryRule, from: string): Layer => ({ ...each, from });
  return [
    { from: EVERYONE, exclude: parsed.content.exclude, commands: parsed.commands, tools: parsed.tools },
    ...(team ? [layer(team, `team ${team.name}`)] : []),
    ...repositories.map((each) => layer(each, `repository ${each.id}`)),
  ];
}

/** Names the tables that hold the rule of this id, or this pattern of `exclude`. */
export function sourceOfRule(policy: CompiledPolicy, rule: string | undefined): string | undefined {
  if (rule === undefined) return undefined;
  const holding = layersOf(policy).filter(
    ({ exclude, commands, tools }) => exclude.includes(rule) || [...commands, ...tools].some(({ id }) => id === rule),
  );
  return holding.map(({ from }) => from).join(", ") || EVERYONE;
}

/** Lists all that a team or a repository can change, each with where it came from. */
export function viewOfEffective({ policy, remotes }: EffectivePolicy): EffectiveView {
  const { parsed, scope } = policy;
  const layers = layersOf(policy);
  const listedBy = layers.flatMap(({ endpoints, from }) => (endpoints ? from : [])).join(", ") || EVERYONE;
  const { team } = scope;
  return {
    team: team?.name,
    poolUsd: team?.pool?.usd_per_month,
    remotes,
    repositories: scope.repositories.map(({ id }) => id),
    endpoints: parsed.endpoints.map(({ id, base_url, models }) => ({
      id,
      url: displayUrl(base_url),
      models,
      from: listedBy,
    })),
    budget: Object.entries(parsed.budget).map(([key, value]) => ({
      key,
      value,
      from:
        (team?.budget && key in team.budget ? `team ${team.name}` : EVERYONE) +
        (key === "usd_per_month" && scope.extraUsd ? `, and ${scope.extraUsd} from the hub` : ""),
    })),
    exclude: layers.flatMap(({ exclude, from }) => exclude.map((pattern) => ({ pattern, from }))),
    commands: layers.flatMap(({ commands, from }) => commands.map((rule) => ({ ...rule, from }))),
    tools: layers.flatMap(({ tools, from }) => tools.map((rule) => ({ ...rule, from }))),
    exceptions: scope.exceptions.map(({ id, rule, expires, reason }) => ({
      id,
      rule,
      expires: moment(expires),
      reason,
    })),
  };
}

/** Says in a sentence for whom and where a policy is effective. */
export function describeCircumstances({ scope, parsed }: CompiledPolicy): string {
  const words = [
    !scope.team && parsed.teams.length > 0 && "for no team",
    describeScope(scope),
    scope.repositories.length === 0 && parsed.repositories.length > 0 && "where no repository's rules apply",
  ];
  const seat = !scope.team && needsSeat(parsed) ? " Work needs a seat; --team names a team." : "";
  return `This is the effective policy ${words.filter(Boolean).join(" ") || "here"}.${seat}`;
}

export function describeEffective(view: EffectiveView): string {
  const ruleRows = (kind: string, rules: EffectiveView["commands" | "tools"]): string[][] =>
    rules.map(({ id, match, decision, mode, from }) => [
      kind,
      from,
      `${id}: ${decision}${mode === "observe" ? " (observed)" : ""} ${[match].flat().join(", ")}`,
    ]);
  const endpoints = view.endpoints.map(({ id, url, models, from }) => [
    "endpoint",
    from,
    `${id === undefined ? "" : `${id}: `}${url} (${models?.join(", ") ?? "any model"})`,
  ]);
  const rows = [
    ["What", "From", "Rule"],
    ...(endpoints.length > 0 ? endpoints : [["endpoint", "", "none is approved"]]),
    ...view.budget.map(({ key, value, from }) => ["budget", from, `${key} = ${value}`]),
    ...(view.poolUsd === undefined ? [] : [["pool", `team ${view.team}`, `usd_per_month = ${view.poolUsd}`]]),
    ...view.exclude.map(({ pattern, from }) => ["exclude", from, pattern]),
    ...ruleRows("command", view.commands),
    ...ruleRows("tool", view.tools),
    ...view.exceptions.map(({ id, rule, expires }) => ["exception", EVERYONE, `${id}: ${rule} asks until ${expires}`]),
  ];
  return table(rows, Number.POSITIVE_INFINITY);
}
