import { type Message, partText } from "../conversation/message.ts";

export interface SentMessage {
  readonly role: Message["role"];
  readonly content: string;
}

/**
 * The history as strict servers want it: the user first, roles alternating, no blank text and no lone surrogates.
 * Thoughts are not sent back.
 */
export function sendableHistory(messages: readonly Message[]): SentMessage[] {
  const sent: { role: Message["role"]; content: string }[] = [];
  for (const message of messages) {
    const texts = message.role === "user" ? message.parts.map(partText) : [message.text];
    for (const text of texts.filter((each) => each.trim() !== "")) {
      const previous = sent.at(-1);
      if (previous?.role === message.role) previous.content += `\n\n${text.toWellFormed()}`;
      else if (previous || message.role === "user") sent.push({ role: message.role, content: text.toWellFormed() });
    }
  }
  return sent;
}
