/**
 * This is one piece of what the user sent. A `resource` is a file that the editor attached, a `link` only names one.
 */
export type UserPart =
  | { readonly type: "text"; readonly text: string }
  | { readonly type: "resource"; readonly uri: string; readonly text: string }
  | { readonly type: "link"; readonly uri: string; readonly name: string };

/** The model gets this in place of an excluded attachment. */
export const LEFT_OUT = {
  type: "text",
  text: "(An attachment was left out, because the policy excludes it.)",
} as const;

export interface UserMessage {
  readonly role: "user";
  readonly parts: readonly UserPart[];
  /** This marks Garrison's own words to the model, such as a summary. */
  readonly aside?: true;
  /** This marks an aside that updates one section of the system prompt with that `id`. An empty `section` withdraws it. */
  readonly news?: { readonly id: string; readonly heading: string; readonly section: string };
}

export interface AssistantMessage {
  readonly role: "assistant";
  /** This may be empty, as when a turn was cancelled before its first word. */
  readonly text: string;
  /** This is the model's reasoning: shown to the user as thoughts, never part of the answer. */
  readonly thought: string;
  /** Each call is followed by its result, before any other message. */
  readonly calls?: readonly ToolCall[] | undefined;
  readonly thoughtForm?: ThoughtForm | undefined;
}

export interface ToolCall {
  /** The id is never empty, and unique within the conversation. */
  readonly id: string;
  readonly name: string;
  /** These are the arguments as the model wrote them, so they may not be JSON. */
  readonly arguments: string;
}

/**
 * This is what a dialect needs to send a thought back. It is plain JSON that only `daemon/models` reads.
 */
export type ThoughtForm = Readonly<Record<string, unknown>>;

export interface ToolMessage {
  readonly role: "tool";
  readonly callId: string;
  readonly text: string;
  readonly failed: boolean;
  /** The title and the kind say how the user saw the call. */
  readonly title?: string;
  readonly kind?: ToolKind;
  /** These are the files that the text came from, so that a later policy can still withhold it. */
  readonly paths?: readonly string[] | undefined;
  readonly plan?: readonly PlanEntry[] | undefined;
}

export type ToolKind = "read" | "search" | "edit" | "execute" | "think" | "other";

export interface PlanEntry {
  readonly content: string;
  readonly status: "pending" | "in_progress" | "completed";
  /** This is the id of the commitment that it serves. */
  readonly commitment?: string | undefined;
  readonly minutes?: number | undefined;
}

export type Message = UserMessage | AssistantMessage | ToolMessage;

/** This is a piece of an answer, as it streams. */
export interface Delta {
  readonly type: "text" | "thought";
  readonly text: string;
}

/** Returns a user's part as a model reads it. */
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

/** Returns the user's own words, without what was attached. */
export function typedText({ parts }: UserMessage): string {
  return parts.flatMap((part) => (part.type === "text" ? part.text : [])).join("\n");
}

/** This is the text round a cursor, as a model gets it: bounded, with LF line ends and no lone surrogates. */
export interface FillIn {
  readonly prefix: string;
  readonly suffix: string;
  readonly languageId?: string | undefined;
}
