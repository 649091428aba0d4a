/** One piece of what the user sent. A `resource` is a file that the editor attached, a `link` only names one. */
export type UserPart =
  | { readonly type: "text"; readonly text: string }
  | { readonly type: "resource"; readonly uri: string; readonly text: string }
  | { readonly type: "link"; readonly uri: string; readonly name: string };

export interface UserMessage {
  readonly role: "user";
  readonly parts: readonly UserPart[];
}

export interface AssistantMessage {
  readonly role: "assistant";
  /** May be empty, as when a turn was cancelled before its first word. */
  readonly text: string;
  /** The model's reasoning: shown to the user as thoughts, never part of the answer. */
  readonly thought: string;
}

export type Message = UserMessage | AssistantMessage;

/** A piece of an answer, as it streams. */
export interface Delta {
  readonly type: "text" | "thought";
  readonly text: string;
}

/** A user's part as a model reads it. */
export function partText(part: UserPart): string {
  switch (part.type) {
    case "text":
      return part.text;
    case "resource":
      return `<attachment uri=${JSON.stringify(part.uri)}>\n${part.text}\n</attachment>`;
    case "link":
      return `[${part.name}](${part.uri})`;
  }
}
