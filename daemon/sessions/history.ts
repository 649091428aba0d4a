import type { ContentBlock } from "../../protocol/rpc/session.ts";
import type { SessionUpdate } from "../../protocol/rpc/update.ts";
import type { Delta, Message, UserMessage, UserPart } from "../conversation/message.ts";
import type { StoredMessage } from "../store/turns.ts";

const UNHEARD: ReadonlySet<string | null> = new Set(["failed", "refused", "unsent"]);

export function toUserMessage(prompt: readonly ContentBlock[]): UserMessage {
  const parts = prompt.map((block): UserPart => {
    if (block.type === "text") return { type: "text", text: block.text };
    if (block.type === "resource") return { type: "resource", uri: block.resource.uri, text: block.resource.text };
    return { type: "link", uri: block.uri, name: block.name };
  });
  return { role: "user", parts };
}

/** What the model is shown. A prompt that it never took in is left out, or it would fail every later turn too. */
export function modelHistory(stored: readonly StoredMessage[]): Message[] {
  const answered = new Set(stored.filter(({ message }) => message.role !== "user").map(({ turnId }) => turnId));
  return stored
    .filter(({ turnId, outcome }) => answered.has(turnId) || !UNHEARD.has(outcome))
    .map(({ message }) => message);
}

export function deltaUpdate({ type, text }: Delta): SessionUpdate {
  return {
    sessionUpdate: type === "text" ? "agent_message_chunk" : "agent_thought_chunk",
    content: { type: "text", text },
  };
}

/** A stored message as the updates that a client saw, or would have. */
export function replay(message: Message): SessionUpdate[] {
  if (message.role === "user") {
    return message.parts.map((part) => ({ sessionUpdate: "user_message_chunk", content: toContentBlock(part) }));
  }
  const deltas: Delta[] = [
    { type: "thought", text: message.thought },
    { type: "text", text: message.text },
  ];
  return deltas.filter(({ text }) => text !== "").map(deltaUpdate);
}

function toContentBlock(part: UserPart): ContentBlock {
  if (part.type === "text") return part;
  if (part.type === "resource") return { type: "resource", resource: { uri: part.uri, text: part.text } };
  return { type: "resource_link", uri: part.uri, name: part.name };
}
