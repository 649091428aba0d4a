import { UsageError } from "../../system/exit.ts";
import type { PolicyIdentity } from "../methods/status.ts";
import { ruleProblems } from "./examples.ts";
import { parsePolicy, policyChecksum } from "./parse.ts";
import { scopeProblems, scopeWarnings } from "./scopes/check.ts";
import { needsSeat } from "./scopes/effective.ts";

export interface CheckedPolicy extends PolicyIdentity {
  /** Each warning names something that is valid, but probably not meant. */
  readonly warnings: readonly string[];
}

/** Parses a policy and runs its examples. Throws `UsageError` if either fails. */
export function checkPolicy(source: Buffer, fileName: string): CheckedPolicy {
  const policy = parsePolicy(source, fileName);
  const problems = [...ruleProblems(policy), ...scopeProblems(policy)];
  if (problems.length > 0) throw new UsageError(problems.map((problem) => `${fileName}: ${problem}`).join("\n"));
  const { name, version, expires, endpoints, seats } = policy;
  const strangers = seats.filter(({ install }) => !/^[0-9a-f]{32}$/i.test(install.trim()));
  const warnings = [
    expires !== undefined && expires <= Date.now() && `It expired at ${new Date(expires).toISOString()}.`,
    endpoints.length === 0 && "It lists no [[endpoints]], so only builtin completions will work.",
    needsSeat(policy) &&
      !policy.hub &&
      seats.length === 0 &&
      "It requires seats and gives none, so all work will be refused.",
    strangers[0] &&
      `The seat "${strangers[0].install}" matches no install: an id from \`garrison enrol\` is 32 hex digits.`,
    ...scopeWarnings(policy, Date.now()),
  ].filter((warning) => typeof warning === "string");
  return { name, version, checksum: policyChecksum(source), warnings };
}
