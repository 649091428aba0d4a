import type { PermissionAnswer, PermissionChoice, PermissionRequest } from "../../../protocol/methods/update.ts";
import type { Terminal } from "./terminal.ts";
import { callSubject } from "./view/calls.ts";

const KEYS: Record<PermissionChoice, string> = { allow_once: "y", allow_always: "a", reject_once: "n" };
const WITH_REASON = { key: "r", label: "Reject, and say why", asks: "Why, or what to do instead:" };

/** Asks the user about a call. Anything but one of the offered approvals is a rejection. */
export async function approve(
  terminal: Terminal,
  { toolCall, options }: PermissionRequest,
  signal: AbortSignal,
): Promise<PermissionAnswer> {
  terminal.conversation.explain(toolCall);
  const offered = options.map(({ optionId, name }) => ({ key: KEYS[optionId], label: name }));
  const answer = await terminal.ask(`${callSubject(toolCall)}?`, [...offered, WITH_REASON], signal);
  const chosen = options.find(({ optionId }) => KEYS[optionId] === answer?.key);
  return { optionId: chosen?.optionId ?? "reject_once", reason: answer?.words };
}
