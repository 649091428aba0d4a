import { formatDuration } from "../../../system/duration.ts";
import { shellWord } from "../../../system/text.ts";
import type { Policy } from "../schema.ts";

/** Returns the longest that a hub may lift a rule for a team, or 0. Rules that share the id must all allow it. */
export function exceptionSecsOf(policy: Policy, team: string | undefined, rule: string): number {
  const limits = [policy, ...policy.teams.filter(({ name }) => name === team), ...policy.repositories]
    .flatMap(({ commands, tools }) => [...commands, ...tools])
    .filter(({ id, decision, mode }) => id === rule && decision === "deny" && mode === "enforce")
    .map(({ exception_secs = 0 }) => exception_secs);
  return policy.hub && limits.length > 0 ? Math.min(...limits) : 0;
}

/** Returns the command that asks the hub for an exception. */
export function exceptionCommand(wish: { rule: string; secs: number } | { usd: number }): string {
  const flags =
    "usd" in wish ? `--usd ${wish.usd}` : `--rule ${shellWord(wish.rule)} --for ${formatDuration(wish.secs)}`;
  return `garrison exception request ${flags} --reason "WHY"`;
}
