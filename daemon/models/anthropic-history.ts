import { hash } from "node:crypto";
import type { Message } from "../conversation/message.ts";
import { type SentMessage, sendableHistory } from "./history.ts";
import { thoughtBlocks } from "./thought-form.ts";

interface Turn {
  readonly role: "user" | "assistant";
  readonly content: string | object[];
}

/** Results, and whatever the user says next, make one user message, with the results first. */
export function anthropicHistory(messages: readonly Message[], model: string): Turn[] {
  const turns: Turn[] = [];
  for (const message of sendableHistory(messages)) {
    const turn = turnOf(message, model);
    const previous = turns.at(-1);
    if (previous?.role !== turn.role) turns.push(turn);
    else turns[turns.length - 1] = { role: turn.role, content: [previous.content, turn.content].flatMap(blocksOf) };
  }
  return turns;
}

function turnOf(message: SentMessage, model: string): Turn {
  if (message.role === "tool") {
    const result = { type: "tool_result", tool_use_id: safeId(message.callId), content: message.text };
    return { role: "user", content: [message.failed ? { ...result, is_error: true } : result] };
  }
  if (message.role !== "calls") return message;
  const uses = message.calls.map(({ id, name, arguments: input }) => ({
    type: "tool_use",
    id: safeId(id),
    name,
    input: JSON.parse(input),
  }));
  return { role: "assistant", content: [...thoughtBlocks(message, model), ...blocksOf(message.content), ...uses] };
}

function blocksOf(content: Turn["content"]): object[] {
  if (typeof content !== "string") return content;
  return content ? [{ type: "text", text: content }] : [];
}

/** An id from another provider may hold other characters. A digest keeps two such ids apart. */
function safeId(id: string): string {
  return /^[\w-]{1,64}$/.test(id) ? id : `toolu_${hash("sha256", id).slice(0, 24)}`;
}
