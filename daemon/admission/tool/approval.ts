import { hash } from "node:crypto";
import type { PermissionRequest, ToolCallView } from "../../../protocol/methods/update.ts";
import { onAbort } from "../../../system/abort.ts";
import type { ToolCall } from "../../conversation/message.ts";
import type { Action, Tool } from "../../conversation/tool.ts";
import type { CallDecision } from "./entry.ts";
import type { SessionTools } from "./session-tools.ts";

const MAX_GRANTS = 10_000;

export interface ApprovalRequest {
  readonly sessionId: string;
  readonly view: ToolCallView;
  /** This is what "always" would cover. It is absent when the user must be asked each time. */
  readonly grant: Grant | undefined;
  readonly waitMs: number;
}

export interface Grant {
  readonly keys: readonly string[];
  readonly label: string;
}

/** Returns what "always" would cover: that exact command, a file tool's files, or else that exact call. */
export function grantFor(tool: Tool, call: ToolCall, { command, paths }: Action): Grant | undefined {
  const key = (...parts: string[]): string => hash("sha256", parts.join("\0"));
  if (command) return command.sandboxed ? { keys: [key("command", command.text)], label: "this command" } : undefined;
  if (!paths?.length) return { keys: [key("call", tool.name, call.arguments)], label: "this exact call" };
  return { keys: paths.map((path) => key(tool.kind, path)), label: paths.length === 1 ? "this file" : "these files" };
}

/** Asks the user, unless a grant covers the call. No answer in time, or a client that has gone, denies it. */
export async function seekApproval(
  sessionTools: SessionTools,
  approval: ApprovalRequest,
  signal: AbortSignal,
): Promise<CallDecision & { readonly reason?: string | undefined }> {
  const { sessionId, view, grant, waitMs } = approval;
  if (grant?.keys.every((key) => sessionTools.grants.has(key))) return { decision: "allow", decidedBy: "grant" };

  const options: PermissionRequest["options"] = [
    { optionId: "allow_once", kind: "allow_once", name: "Allow" },
    ...(grant
      ? [
          {
            optionId: "allow_always",
            kind: "allow_always",
            name: `Always allow ${grant.label} in this session`,
          } as const,
        ]
      : []),
    { optionId: "reject_once", kind: "reject_once", name: "Reject" },
  ];
  const stop = new AbortController();
  const timer = setTimeout(() => stop.abort(), waitMs);
  const forget = onAbort(signal, () => stop.abort());
  const answer = await sessionTools.client.ask({ sessionId, toolCall: view, options }, stop.signal);
  clearTimeout(timer);
  forget();

  if (answer === undefined) {
    if (!sessionTools.client.present || sessionTools.leaving || !stop.signal.aborted)
      return { decision: "deny", decidedBy: "disconnect" };
    return { decision: "deny", decidedBy: signal.aborted ? "user" : "timeout" };
  }
  if (answer.optionId === "reject_once")
    return { decision: "deny", decidedBy: answer.unattended ? "unattended" : "user", reason: answer.reason };
  if (answer.optionId === "allow_always" && sessionTools.grants.size < MAX_GRANTS)
    for (const key of grant?.keys ?? []) sessionTools.grants.add(key);
  return { decision: "allow", decidedBy: "user" };
}
