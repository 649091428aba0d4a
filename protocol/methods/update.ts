import type { ConfigOption, ContentBlock, ModeId } from "./session.ts";

/** A notice is something that Garrison itself, not the model, tells the user. */
export interface Notice {
  readonly severity: "info" | "warning";
  readonly text: string;
  /** Even for a client without notices, it belongs with the answer rather than the thoughts. */
  readonly prominent?: boolean;
}

export type ToolContent =
  | { readonly type: "content"; readonly content: { readonly type: "text"; readonly text: string } }
  | {
      readonly type: "diff";
      readonly path: string;
      readonly oldText: string | null;
      readonly newText: string;
      /** ACP's diff cannot tell a file that is deleted from one that is emptied. */
      readonly _meta?: { readonly garrison: { readonly deleted: true } };
    };

/** This is a tool call as a client is shown it. Later updates give only what has changed. */
export interface ToolCallView {
  readonly toolCallId: string;
  readonly title?: string;
  readonly kind?: "read" | "search" | "edit" | "execute" | "think" | "other";
  readonly status?: "pending" | "in_progress" | "completed" | "failed";
  readonly content?: readonly ToolContent[];
  readonly locations?: readonly { readonly path: string }[];
  readonly rawInput?: unknown;
  /**
   * `denied` is set on a call that a rule or the user kept from running. While a command runs, `content` holds the end
   * of its output, and `output` what is new in that.
   */
  readonly _meta?: {
    readonly garrison: { readonly tool?: string; readonly denied?: boolean; readonly output?: string };
  };
}

export interface PlanEntryView {
  readonly content: string;
  readonly status: "pending" | "in_progress" | "completed";
  readonly priority: "medium";
}

export interface AvailableCommand {
  readonly name: string;
  readonly description: string;
  readonly input?: { readonly hint: string } | undefined;
}

/** This is the `update` of a `session/update` notification. */
export type SessionUpdate =
  | {
      readonly sessionUpdate: "user_message_chunk" | "agent_message_chunk" | "agent_thought_chunk";
      readonly content: ContentBlock;
      readonly _meta?: { readonly garrison: { readonly notice: Notice["severity"] } };
    }
  | ({ readonly sessionUpdate: "tool_call" | "tool_call_update" } & ToolCallView)
  | {
      readonly sessionUpdate: "available_commands_update";
      readonly availableCommands: readonly AvailableCommand[];
    }
  | { readonly sessionUpdate: "current_mode_update"; readonly currentModeId: ModeId }
  | { readonly sessionUpdate: "config_option_update"; readonly configOptions: readonly ConfigOption[] }
  | { readonly sessionUpdate: "plan"; readonly entries: readonly PlanEntryView[] }
  | {
      readonly sessionUpdate: "usage_update";
      /** These are the tokens in the model's context, out of `size`. */
      readonly used: number;
      readonly size: number;
      /** This is what the whole session has cost. It is absent while nothing has had a price. */
      readonly cost?: { readonly amount: number; readonly currency: "USD" };
    }
  | { readonly sessionUpdate: "notice"; readonly severity: Notice["severity"]; readonly title: string };

export type PermissionChoice = "allow_once" | "allow_always" | "reject_once";

/** A rejection may give the user's reason, which the model is told. */
export interface PermissionAnswer {
  readonly optionId: PermissionChoice;
  readonly reason?: string | undefined;
  /** The client rejected the call by itself, having nobody to ask. */
  readonly unattended?: boolean | undefined;
}

/** These are the params of `session/request_permission`. */
export interface PermissionRequest {
  readonly sessionId: string;
  readonly toolCall: ToolCallView;
  readonly options: readonly {
    readonly optionId: PermissionChoice;
    readonly kind: PermissionChoice;
    readonly name: string;
  }[];
}

/** These are the params of `_garrison/session/compacted`. */
export interface Compacted {
  readonly sessionId: string;
  readonly turnId: string;
  readonly tokensBefore: number;
  readonly tokensAfter: number;
  readonly messagesElided: number;
}

/** A client without ACP notices gets a warning in the answer, where it will be seen, and the rest as thoughts. */
export function noticeUpdate({ severity, text, prominent }: Notice, takesNotices: boolean): SessionUpdate {
  if (takesNotices) return { sessionUpdate: "notice", severity, title: text };
  return {
    sessionUpdate: severity === "warning" || prominent ? "agent_message_chunk" : "agent_thought_chunk",
    content: { type: "text", text: `\n\n[Garrison] ${text}\n\n` },
    _meta: { garrison: { notice: severity } },
  };
}
