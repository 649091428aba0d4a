import type { CompiledPolicy } from "../../../../protocol/policy/compiled.ts";
import { spellingsOf, type Workspace } from "../../../../protocol/policy/excluded-path.ts";
import { judgeCall } from "../../../../protocol/policy/judge.ts";
import type { CallVerdict } from "../../../../protocol/policy/rules.ts";
import { readCommand } from "../../../../protocol/policy/shell/walk.ts";
import { matchesWildcard } from "../../../../protocol/policy/wildcard.ts";
import type { FieldsOf } from "../../../../protocol/trail/entries.ts";
import type { GuardVerdict } from "../../../conversation/feature.ts";
import type { AgentCall } from "../../../conversation/relay.ts";
import { guardRoutes } from "../../../features/routes/guard.ts";
import { project } from "../../../features/routes/projection.ts";
import { exceptionFields } from "../entry.ts";
import { policyDenial } from "../judge.ts";
import { filesIn } from "./paths.ts";

export interface AgentDecision
  extends Pick<FieldsOf<"tool">, "decision" | "decidedBy" | "rule" | "to" | "tool" | "exception" | "exceptions"> {
  /** This is set when the call must not reach the agent, and says why. */
  readonly stop?: string;
  /** This is set when the agent must ask its user first, and says why. */
  readonly ask?: string;
  readonly observed: NonNullable<GuardVerdict["observed"]>;
}

/** This maps Garrison's name for each tool that the agent offers to the agent's own. */
export type OfferedTools = ReadonlyMap<string, string>;

/** Decides what the policy says of another agent's call. Where its name has several readings, any one can stop it. */
export function decideAgentCall(
  policy: CompiledPolicy,
  workspace: Workspace & { readonly keyFiles: readonly string[] },
  call: AgentCall,
  offered: OfferedTools,
  mayAsk = false,
): AgentDecision {
  const analysis = call.command === undefined ? undefined : readCommand(call.command);
  const { keyFiles } = workspace;
  const files = policy.exclusions.none && keyFiles.length === 0 ? [] : filesIn(workspace, call, analysis);
  const paths = policy.exclusions.none ? [] : files.flatMap((file) => spellingsOf(workspace, file));
  const decide = (tool: string): AgentDecision => {
    const verdict = judgeCall(policy, { tool, command: call.command, paths, namedServer: call.mcp });
    const { routes } = policy.parsed;
    const projected = project({
      routes,
      rules: policy.rules,
      tools: [...offered.keys()],
      failed: false,
      switchedOff: false,
    });
    const guarded = guardRoutes(projected, { name: tool, args: { command: call.command } });
    const about = { tool, observed: [...verdict.observed, ...(guarded.observed ?? [])] };
    const stopped = (rule: string | undefined, stop: string): AgentDecision => ({
      ...about,
      decision: "deny",
      decidedBy: "rule",
      rule,
      stop,
    });

    if (verdict.decision === "deny") return stopped(verdict.rule, policyDenial(verdict).message);
    if (files.some(({ resolved }) => keyFiles.includes(resolved)))
      return stopped(
        "key-file",
        "The call did not run, because it names a file with Garrison's own credentials. Do without it.",
      );
    if (!call.args) {
      const stop = "The call did not run, because its arguments are not a whole JSON object. Send them again, whole.";
      return { ...about, decision: "invalid", decidedBy: "default", stop };
    }
    if (guarded.stop) {
      const { decision, rule, text } = guarded.stop;
      const stop = text.replace(/mcp__[\w-]+/g, (name) => offered.get(name) ?? name);
      return { ...stopped(rule, stop), decision, to: guarded.fields?.to };
    }
    const asking = guarded.ask ?? verdict.parts.find(({ decision, rule }) => decision === "ask" && rule !== undefined);
    if (asking && !mayAsk) return stopped(asking.rule, askText(asking));
    if (analysis?.unreadable && !call.opaque && deniesCommands(policy)) {
      const stop = `The command did not run, because the policy denies some commands and this one cannot be judged. ${analysis.unreadable} Write it out plainly.`;
      return stopped("unreadable-command", stop);
    }
    const covering = ownTurnsRule(policy, tool);
    if (covering !== undefined) {
      const stop = `The call did not run, because the policy's rule "${covering}" needs a check that only Garrison's own chat can make. Tell the user to run it from \`garrison chat\`.`;
      return stopped(covering, stop);
    }
    if (asking) {
      const { rule, reason }: Pick<CallVerdict, "rule" | "reason"> = asking;
      const ask = `The policy's rule "${rule}" needs your approval.${reason ? ` ${reason}` : ""}`;
      return { ...about, decision: "ask", decidedBy: "agent", rule, ask, ...exceptionFields(verdict) };
    }
    if (call.opaque) return { ...about, decision: "unjudged", decidedBy: "agent" };
    const rule = verdict.decision === "allow" ? verdict.rule : undefined;
    return { ...about, decision: "allow", decidedBy: rule === undefined ? "agent" : "rule", rule };
  };
  const [name, ...others] = call.names;
  const first = decide(name);
  const readings = [first, ...others.map(decide)];
  return readings.find(({ stop }) => stop) ?? readings.find(({ ask }) => ask) ?? first;
}

/** A stream cannot make the agent ask anyone: its own approvals may be switched off. */
function askText({ rule, reason }: Pick<CallVerdict, "rule" | "reason">): string {
  return `The call did not run, because the policy's rule "${rule}" needs a person's approval, and none can be asked here.${reason ? ` ${reason}` : ""} Ask the user to do it.`;
}

function deniesCommands({ parsed }: CompiledPolicy): boolean {
  return (
    parsed.commands.some(({ decision, mode }) => decision === "deny" && mode === "enforce") ||
    parsed.routes.some(({ command, mode }) => command !== undefined && mode === "enforce")
  );
}

/** Returns the rule that guards a tool's arguments or rehearses it. Both need a turn of Garrison's own. */
function ownTurnsRule({ parsed }: CompiledPolicy, tool: string): string | undefined {
  const rehearsed = parsed.tools.find(
    ({ match, dry_run, mode }) =>
      dry_run !== undefined && dry_run !== tool && mode === "enforce" && matchesWildcard(match, tool),
  );
  return (parsed.arguments.find((rule) => matchesWildcard(rule.tool, tool)) ?? rehearsed)?.id;
}
