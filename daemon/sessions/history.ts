import type { Provider } from "../../protocol/config/provider.ts";
import { GO_ON } from "../../protocol/methods/restart.ts";
import type { ContentBlock } from "../../protocol/methods/session.ts";
import type { SessionUpdate } from "../../protocol/methods/update.ts";
import type {
  Delta,
  Message,
  PlanEntry,
  ToolCall,
  ToolMessage,
  UserMessage,
  UserPart,
} from "../conversation/message.ts";
import { LEFT_OUT, typedText } from "../conversation/message.ts";
import type { StoredMessage } from "../store/turns.ts";

export const UNKNOWN_OUTCOME =
  "Garrison was interrupted during this call, so its outcome is unknown: it may have run wholly, in part or not at all.";
const UNHEARD: ReadonlySet<string | null> = new Set(["failed", "refused", "rejected", "unsent"]);
const REJECTED_RESULT = "(This result was left out, because the provider rejected the request that held it.)";

export function toUserMessage(prompt: readonly ContentBlock[]): UserMessage {
  const parts = prompt.map((block): UserPart => {
    if (block.type === "text") return { type: "text", text: block.text };
    if (block.type === "resource") return { type: "resource", uri: block.resource.uri, text: block.resource.text };
    return { type: "link", uri: block.uri, name: block.name };
  });
  return { role: "user", parts };
}

/** Wraps Garrison's own words to the model. They never count as the user's, and the user is not shown them. */
export function aside(text: string): UserMessage {
  return { role: "user", parts: [{ type: "text", text }], aside: true };
}

export function notRun({ id }: ToolCall, why: string): ToolMessage {
  return { role: "tool", callId: id, text: `This call did not run: ${why}.`, failed: true };
}

/**
 * Returns what the model is shown, without what would fail every later turn too: a prompt that it never took in, a turn
 * that it refused, and the last results of a turn whose request the provider rejected.
 */
export function modelHistory(stored: readonly StoredMessage[]): StoredMessage[] {
  const answered = new Set(stored.filter(({ message }) => message.role !== "user").map(({ turnId }) => turnId));
  const lastCalls = new Map<string, number>();
  for (const { id, turnId, outcome, message } of stored)
    if (outcome === "rejected" && message.role === "assistant" && message.calls) lastCalls.set(turnId, id);
  return stored
    .filter(({ turnId, outcome }) => outcome !== "refusal" && (answered.has(turnId) || !UNHEARD.has(outcome)))
    .map((each) =>
      each.id >= (lastCalls.get(each.turnId) ?? Infinity) ? { ...each, message: defused(each.message) } : each,
    );
}

function defused(message: Message): Message {
  if (message.role === "tool") return { ...message, text: REJECTED_RESULT };
  return message.role === "assistant" ? { ...message, thoughtForm: undefined } : message;
}

/**
 * Returns results for the calls at the end of `messages` that have none. Calls run one at a time, and each result is
 * stored before the next call starts, so only the first can have started. None is ever run again.
 */
export function missingResults(messages: readonly Message[]): ToolMessage[] {
  const last = messages.findLastIndex(({ role }) => role !== "tool");
  const asked = messages[last];
  const open = asked?.role === "assistant" ? (asked.calls ?? []).slice(messages.length - last - 1) : [];

  return open.map((call, index) =>
    index === 0
      ? { role: "tool", callId: call.id, text: `${UNKNOWN_OUTCOME} Check before you repeat it.`, failed: true }
      : notRun(call, "the turn was interrupted"),
  );
}

export function deltaUpdate({ type, text }: Delta): SessionUpdate {
  return {
    sessionUpdate: type === "text" ? "agent_message_chunk" : "agent_thought_chunk",
    content: { type: "text", text },
  };
}

/** `usd` is the cost of the whole session. */
export function usageUpdate(provider: Provider, used: number, usd: number): SessionUpdate {
  return {
    sessionUpdate: "usage_update",
    used,
    size: provider.type === "builtin" ? 0 : provider.contextTokens,
    cost: usd > 0 ? { amount: Number(usd.toFixed(9)), currency: "USD" } : undefined,
  };
}

export function planUpdate(plan: readonly PlanEntry[]): SessionUpdate {
  return {
    sessionUpdate: "plan",
    entries: plan.map(({ content, status }) => ({ content, status, priority: "medium" })),
  };
}

/** Says whether a message is a client's prompt to go on with a turn that a restart cut short. */
export function goesOn(message: Message | undefined): boolean {
  return message?.role === "user" && typedText(message) === GO_ON;
}

/** Returns the parts of a message that the user gave, without those that were written for the model. */
export function usersParts({ aside, parts }: UserMessage): UserPart[] {
  return aside
    ? []
    : parts.filter((part) => part.type !== "text" || (part.text !== LEFT_OUT.text && part.text !== GO_ON));
}
