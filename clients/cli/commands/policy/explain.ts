import { homedir } from "node:os";
import { resolve } from "node:path";
import type { CompiledPolicy } from "../../../../protocol/policy/compiled.ts";
import { spellingsOf } from "../../../../protocol/policy/excluded-path.ts";
import { judgeCall, judgePaths } from "../../../../protocol/policy/judge.ts";
import type { CallVerdict, PartVerdict, Verdict } from "../../../../protocol/policy/rules.ts";
import { hasScopes } from "../../../../protocol/policy/scopes/effective.ts";
import { attempt, causeOf } from "../../../../system/errors.ts";
import { EXIT, UsageError } from "../../../../system/exit.ts";

import { isFolder, resolveLinks } from "../../../../system/paths.ts";
import { defineCommand, JSON_FLAG, type OptionsOf, withAction } from "../../command.ts";
import { withDaemon } from "../../daemon.ts";
import { report, tell } from "../../output.ts";
import { describeCircumstances, sourceOfRule } from "../../policy/effective-view.ts";
import {
  effectiveFor,
  type FoundPolicy,
  POLICY_FLAG,
  policyFrom,
  policyShown,
  REPOSITORY_FLAG,
  TEAM_FLAG,
} from "../../policy/lookup.ts";
import { table } from "../../table.ts";

const command = defineCommand(
  "say what the policy decides about a command, a path or a tool, and why",
  'policy explain --command "git status && npm publish"',
)
  .addOption(POLICY_FLAG)
  .addOption(TEAM_FLAG)
  .addOption(REPOSITORY_FLAG)
  .option("--command <command>", "a shell command, which is not run")
  .option("--path <path>", "a file or a folder, seen from the current folder")
  .option("--tool <name>", "a tool's name")
  .addOption(JSON_FLAG);

type Options = OptionsOf<typeof command, "team" | "repository">;

/** Under a policy with teams or repositories, `from` names the table that a part's rule came from. */
interface Explanation extends CallVerdict {
  readonly parts: (PartVerdict & { readonly from?: string | undefined })[];
}

export default withAction(command, run);

async function run(options: Options): Promise<number> {
  const [subject, ...others] = [options.command, options.path, options.tool].filter((given) => given !== undefined);
  if (subject === undefined || others.length > 0)
    throw new UsageError("Give exactly one of --command, --path and --tool.");
  const found = options.policy === undefined ? await policyInForce() : { whole: policyFrom(options.policy) };
  const verdict =
    typeof found === "string"
      ? singlePart(subject, { decision: "deny", reason: found })
      : await explain(found, subject, options);
  report(options, verdict, () => describe(verdict));
  return EXIT.ok;
}

/** Returns the policy in force, or the reason why there is none. */
async function policyInForce(): Promise<FoundPolicy | string> {
  const shown = await withDaemon((client) => client.call("_garrison/policy/show", {}));
  return policyShown(shown) ?? shown.reason ?? "No policy is in force.";
}

async function explain(found: FoundPolicy, subject: string, options: Options): Promise<Explanation> {
  const path = options.path === undefined ? undefined : attempt(() => resolveLinks(resolve(subject)));
  const { policy } = await effectiveFor(found, options, path);
  const verdict = judge(policy, subject, options);
  if (!hasScopes(found.whole.parsed)) return verdict;
  if (!options.json) tell(describeCircumstances(policy));
  return { ...verdict, parts: verdict.parts.map((part) => ({ ...part, from: sourceOfRule(policy, part.rule) })) };
}

function judge(policy: CompiledPolicy, subject: string, options: Options): CallVerdict {
  if (options.path !== undefined) return judgePath(policy, subject);
  return judgeCall(policy, { tool: options.tool ?? "bash", command: options.command });
}

function judgePath(policy: CompiledPolicy, subject: string): CallVerdict {
  const cwd = process.cwd();
  const given = resolve(subject);
  let resolved: string;
  try {
    resolved = resolveLinks(given);
  } catch (error) {
    return singlePart(subject, { decision: "deny", reason: `Where it leads cannot be told: ${causeOf(error)}.` });
  }
  const workspace = { cwd, root: resolveLinks(cwd), home: homedir() };
  const folder = subject.endsWith("/") || isFolder(resolved);
  const { decision, rule, reason, observed } = judgePaths(policy, spellingsOf(workspace, { given, resolved, folder }));
  return {
    ...singlePart(subject, { decision, rule, reason }),
    observed: observed.map((each) => ({ ...each, subject })),
  };
}

function singlePart(subject: string, verdict: Verdict): CallVerdict {
  return { ...verdict, parts: [{ subject, ...verdict }], writes: [], observed: [] };
}

function describe({ decision, parts, observed }: Explanation): string {
  const brief = (subject: string): string => subject.replace(/\s*\n\s*/g, " ").replace(/^(.{59}).{2,}$/s, "$1…");
  const rows = [
    ...parts.map(({ subject, decision, rule, reason, from }) => {
      const why = [rule && `rule ${rule}${from ? `, from ${from}` : ""}`, reason].filter(Boolean).join(": ");
      return [`  ${decision}`, brief(subject), why || "no rule matches"];
    }),
    ...observed.map(({ subject, decision, rule }) => [`  (${decision})`, brief(subject), `rule ${rule} only observes`]),
  ];
  return `${decision}\n${table(rows, Number.POSITIVE_INFINITY)}`;
}
