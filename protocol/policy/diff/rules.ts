import { canonicalUrl, displayUrl } from "../endpoints.ts";
import type { CommandRule, ToolRule } from "../rule-schemas.ts";
import type { Budget, Endpoint } from "../schema.ts";
import type { Team } from "../scopes/schemas.ts";
import { matchesWildcard } from "../wildcard.ts";
import { type Change, limitChange, listChanges, opposite, paired, settingChange } from "./change.ts";

/** The policy itself, a team and a repository all have these. */
export type RuleTables = Pick<Team, "exclude" | "commands" | "tools">;

type Rule = Pick<
  CommandRule,
  "id" | "match" | "decision" | "mode" | "usual_spellings" | "harmless_only" | "exception_secs"
> &
  Pick<ToolRule, "dry_run">;

/** A rule that asks is stricter than none, since it beats any allow. */
const STRICTNESS = { allow: -1, ask: 1, deny: 2 } as const;
const VERDICT = { allow: "is allowed", ask: "asks", deny: "is denied" } as const;

export function ruleChanges(before: RuleTables, after: RuleTables): Change[] {
  return [
    ...exclusionChanges(before.exclude, after.exclude),
    ...decisionChanges("command", before.commands, after.commands),
    ...decisionChanges("tool", before.tools, after.tools),
  ];
}

function exclusionChanges(before: readonly string[], after: readonly string[]): Change[] {
  const changes = (negated: boolean): Change[] => {
    const own = (patterns: readonly string[]): string[] => patterns.filter((each) => each.startsWith("!") === negated);
    const [is, isNot] = negated
      ? ["is exempt from exclusion", "is no longer exempt from exclusion"]
      : ["is excluded", "is no longer excluded"];
    return listChanges(own(before), own(after), {
      adding: negated ? "loosens" : "tightens",
      added: (pattern) => `${pattern.replace(/^!/, "")} ${is}.`,
      removed: (pattern) => `${pattern.replace(/^!/, "")} ${isNot}.`,
    });
  };
  const kept = (these: readonly string[], those: readonly string[]): string =>
    these.filter((each) => those.includes(each)).join("\n");
  const reordered = after.some((each) => each.startsWith("!")) && kept(before, after) !== kept(after, before);
  const order: Change = { effect: "other", text: "The exclusions change their order, which matters to those with !." };
  return [...changes(false), ...changes(true), ...(reordered ? [order] : [])];
}

/** Rules are compared by what they match, so that renaming or splitting one is no change. */
function decisionChanges(kind: string, before: readonly Rule[], after: readonly Rule[]): Change[] {
  const enforced = (rules: readonly Rule[]): (Rule & { readonly pattern: string })[] =>
    rules
      .filter(({ mode }) => mode === "enforce")
      .flatMap((rule) => [rule.match].flat().map((pattern) => ({ ...rule, pattern })))
      // The last of a name counts, and that must be the strictest.
      .sort(
        (one, other) =>
          STRICTNESS[one.decision] - STRICTNESS[other.decision] ||
          (other.exception_secs ?? 0) - (one.exception_secs ?? 0),
      );
  return paired(enforced(before), enforced(after), ({ pattern }) => pattern).flatMap(([pattern, was, is]): Change[] => {
    const name = `The ${kind} \`${pattern}\``;
    const rehearsals = listChanges([was?.dry_run ?? []].flat(), [is?.dry_run ?? []].flat(), {
      adding: "tightens",
      added: (tool) => `${name} is rehearsed with ${tool}.`,
      removed: (tool) => `${name} is no longer rehearsed with ${tool}.`,
    });
    const liftable = (rule: Rule | undefined): number => (rule?.decision === "deny" ? (rule.exception_secs ?? 0) : 0);
    const lifts = is?.decision === "deny" ? limitChange(`${name}'s exception_secs`, liftable(was), liftable(is)) : [];
    if (was && is && was.decision === is.decision) {
      return [
        ...lifts,
        ...settingChange(`${name}'s usual_spellings`, !!was.usual_spellings, !!is.usual_spellings, [true, false]),
        ...settingChange(`${name}'s harmless_only`, !!was.harmless_only, !!is.harmless_only, [false, true]),
        ...rehearsals,
      ];
    }
    const effect = (is ? STRICTNESS[is.decision] : 0) > (was ? STRICTNESS[was.decision] : 0) ? "tightens" : "loosens";
    const now = is ? `${VERDICT[is.decision]} (rule ${is.id})` : "has no rule in force";
    const earlier = was ? `; it had ${was.decision} (rule ${was.id})` : "";
    return [{ effect, text: `${name} ${now}${earlier}.` }, ...lifts, ...rehearsals];
  });
}

export function approvalChanges(before: readonly Endpoint[], after: readonly Endpoint[]): Change[] {
  const urls = new Set([...before, ...after].map(({ base_url }) => canonicalUrl(base_url)));
  return [...urls].flatMap((url) => {
    const modelsOf = (endpoints: readonly Endpoint[]): string[] =>
      endpoints.flatMap(({ base_url, models = ["*"] }) => (canonicalUrl(base_url) === url ? models : []));
    const label = (model: string): string => `${displayUrl(url)} (${model === "*" ? "any model" : model})`;
    return listChanges(modelsOf(before), modelsOf(after), {
      adding: "loosens",
      added: (model) => `${label(model)} is approved.`,
      removed: (model) => `${label(model)} is no longer approved.`,
      covers: matchesWildcard,
    });
  });
}

/** Compares what the endpoints that both policies have cost, and which of the provider's tools they permit. */
export function endpointChanges(before: readonly Endpoint[], after: readonly Endpoint[]): Change[] {
  return after.flatMap((is) => {
    const sameUrl = before.filter(({ base_url }) => canonicalUrl(base_url) === canonicalUrl(is.base_url));
    const was = sameUrl.find(({ id, models }) => id === is.id && String(models) === String(is.models)) ?? sameUrl[0];
    if (!was) return [];
    const name = `At ${is.id ?? displayUrl(is.base_url)}`;
    const prices = (["input", "output", "cache_read", "cache_write"] as const).flatMap((key) => {
      const [from, to] = [was, is].map(({ usd_per_million: price }) => price?.[key] ?? price?.input ?? 0);
      const written = was.usd_per_million?.[key] ?? is.usd_per_million?.[key];
      return written === undefined ? [] : limitChange(`${name}, the ${key} price`, from, to);
    });
    return [
      ...settingChange(`${name}, metered`, was.metered, is.metered, [false, true]),
      // A higher price uses a budget up sooner.
      ...prices.map(({ effect, text }) => ({ effect: opposite(effect), text })),
      ...listChanges(was.provider_tools, is.provider_tools, {
        adding: "loosens",
        added: (tool) => `${name}, the provider may run ${tool}.`,
        removed: (tool) => `${name}, the provider may no longer run ${tool}.`,
        covers: matchesWildcard,
      }),
    ];
  });
}

export function budgetChanges(before: Budget, after: Budget): Change[] {
  return [
    ...(["tokens_per_day", "tokens_per_session", "usd_per_month"] as const).flatMap((key) =>
      limitChange(`budget.${key}`, before[key], after[key]),
    ),
    ...settingChange("budget.mode", before.mode, after.mode, ["observe", "enforce"]),
  ];
}
