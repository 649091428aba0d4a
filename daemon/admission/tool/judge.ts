import { resolve } from "node:path";
import type { CompiledPolicy } from "../../../protocol/policy/compiled.ts";
import { spellingsOf } from "../../../protocol/policy/excluded-path.ts";
import { judgeCall } from "../../../protocol/policy/judge.ts";
import type { CallVerdict } from "../../../protocol/policy/rules.ts";
import { isFolder, isInside } from "../../../system/paths.ts";
import { type Action, type Tool, type ToolContext, ToolFailure } from "../../conversation/tool.ts";
import { fencePath } from "../../tools/files/fence.ts";

/** Puts a call that its tool has understood to the judge, and the files that a command would write to `fencePath`. */
export function judgeAction(policy: CompiledPolicy, tool: Tool, action: Action, context: ToolContext): CallVerdict {
  const workspace = { ...context.session, home: context.bounds.home };
  // With no exclusions to enforce, no path needs a look at the disk.
  const paths = context.bounds.exclusions.none ? [] : (action.paths ?? []);
  const verdict = judgeCall(policy, {
    tool: tool.name,
    server: tool.server,
    command: action.command?.text,
    sandboxed: action.command?.sandboxed,
    paths: paths.flatMap((path) => spellingsOf(workspace, { given: path, resolved: path, folder: isFolder(path) })),
  });
  if (verdict.decision === "deny") return verdict;
  // Outside the root it is for the sandbox to say, which has a private temp folder and `writable`.
  const { root } = context.session;
  for (const path of verdict.writes.filter((each) => isInside(root, resolve(root, each)))) {
    try {
      fencePath(context, path, "write");
    } catch (error) {
      if (!(error instanceof ToolFailure)) throw error;
      if (error.denial) return { ...verdict, decision: "deny", rule: error.denial.rule, reason: error.shown };
    }
  }
  return verdict;
}

/** Words a denial. The model should neither repeat the call nor look for a way round it. */
export function policyDenial({ rule, reason }: Pick<CallVerdict, "rule" | "reason">): ToolFailure {
  const cause = `The policy denies this call${rule ? ` (rule "${rule}")` : ""}, so it did not run.${reason ? ` ${reason}` : ""}`;
  return new ToolFailure(`${cause} Do not try to get the same effect another way.`, {
    rule: rule ?? "default",
  }).showing(cause);
}
