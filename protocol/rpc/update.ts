import type { ContentBlock } from "./session.ts";

/** Something that Garrison itself, not the model, tells the user. */
export interface Notice {
  readonly severity: "info" | "warning";
  readonly text: string;
}

/** The `update` of a `session/update` notification. */
export type SessionUpdate =
  | {
      readonly sessionUpdate: "user_message_chunk" | "agent_message_chunk" | "agent_thought_chunk";
      readonly content: ContentBlock;
      readonly _meta?: { readonly garrison: { readonly notice: Notice["severity"] } };
    }
  | { readonly sessionUpdate: "notice"; readonly severity: Notice["severity"]; readonly title: string };
