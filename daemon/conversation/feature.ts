import type { PromptResult, Question, ServerCheck, StopReason } from "../../protocol/methods/session.ts";
import type { AvailableCommand } from "../../protocol/methods/update.ts";
import type { CompiledPolicy } from "../../protocol/policy/compiled.ts";
import type { FieldsOf, WorkEntry } from "../../protocol/trail/entries.ts";
import type { ToolCall, UserMessage } from "./message.ts";
import type { Client, Session } from "./session.ts";
import type { ActionInfo, Tool, ToolInfo, ToolResult } from "./tool.ts";

/** This is a session and the client that holds it. */
export interface AttachedSession {
  readonly session: Session;
  readonly client: Client;
  /** The client asked for local tools, and was allowed them when it did. */
  readonly localRoutes: boolean;
}

export interface TurnView extends AttachedSession {
  readonly turnId: string;
  /** This is the prompt with which the turn began. Only its `text` parts are the user's own words. */
  readonly request: UserMessage;
  readonly resumed: boolean;
  readonly signal: AbortSignal;
  /** Seals an entry with the turn, session and policy. If the trail is down, it waits for it. */
  seal(fields: Omit<WorkEntry<"directive">, "turn"> | Omit<WorkEntry<"commit">, "turn">): Promise<void>;
}

/** These are the tools that exist at one step. */
export interface Catalogue {
  /** This is the policy under which the step was admitted. */
  readonly policy: CompiledPolicy;
  readonly tools: readonly ToolInfo[];
  /** The MCP servers' tools could not be listed. */
  readonly failed: boolean;
  /** This is what the MCP servers tell a model about their tools, as one section for each. */
  readonly instructions?: readonly string[];
  readonly servers?: readonly ServerCheck[];
}

export interface ProposedCall {
  readonly name: string;
  readonly args: Readonly<Record<string, unknown>>;
}

/** This is what a guard says of a call that the policy has not denied. It can only make things stricter. */
export interface GuardVerdict {
  /** The call does not run, and `text` is its result. The user sees `shown`. */
  readonly stop?: {
    readonly decision: "redirect" | "held" | "deny";
    readonly rule: string;
    readonly text: string;
    readonly shown: string;
  };
  /** The user is asked. With `consent`, that is shown, and no earlier "always" counts. */
  readonly ask?: { readonly rule: string; readonly consent?: string };
  readonly observed?: readonly { readonly rule: string; readonly decision: "ask" | "deny" | "redirect" }[];
  /** These fields are added to the call's entry in the trail. */
  readonly fields?: Pick<FieldsOf<"tool">, "to" | "origins" | "paths" | "command">;
}

/** This is a feature's share of one step. Its prompt text and its guard come from one snapshot. */
export interface StepPart {
  /** This text goes at the very start of the system prompt. */
  readonly lead?: string | undefined;
  /**
   * These texts go at the end of the system prompt, each under a heading of its own on its first line. When one changes,
   * the model is told in a message.
   */
  readonly sections?: readonly (string | undefined)[];
  readonly guard?: (call: ProposedCall) => GuardVerdict | undefined;
}

/** This is a call that was allowed and sealed. */
export interface RunningCall extends ProposedCall {
  readonly call: ToolCall;
  readonly tool: ToolInfo;
  readonly action: ActionInfo;
}

export interface TurnEnd {
  readonly outcome: StopReason | "failed" | "refused";
  /** This says whether the turn ends on a question to the user. */
  readonly questioned: boolean;
  /** This is all that the model has said to the user in this turn. */
  readonly said: string;
}

export interface TurnEndResult {
  /** These are Garrison's last words to the user. They are shown with the answer, and kept in the history. */
  readonly say?: string | undefined;
  /** These fields are added to the result's `_meta.garrison`. */
  readonly meta?: Partial<PromptResult["_meta"]["garrison"]>;
  /** These fields are added to the turn's entry in the trail. */
  readonly fields?: Pick<FieldsOf<"turn">, "question" | "context">;
}

/** This is a feature's part in one turn. Every hook is optional. */
export interface TurnHooks {
  readonly tools?: readonly Tool[];
  /**
   * This text is added to the history after the prompt, as Garrison's own words. It is ignored when the turn is
   * resumed.
   */
  readonly opening?: string | undefined;
  /** This is set once the turn is to end on a question: nothing more runs. */
  readonly questioned?: boolean;
  step?(catalogue: Catalogue): StepPart;
  beforeRun?(call: RunningCall): void | Promise<void>;
  /** Runs after each call, including one that failed or was cancelled. */
  afterRun?(call: RunningCall, result: ToolResult): void | Promise<void>;
  /** Runs when the model has stopped. Any text that it returns is put to the model, which then goes on. */
  beforeStop?(): string | undefined | Promise<string | undefined>;
  /** Runs however the turn ends. It must not throw. */
  end?(end: TurnEnd): TurnEndResult | Promise<TurnEndResult>;
}

/**
 * A feature takes part in turns, with its own state, rule, prompt section and tools. `compose/sessions.ts` lists them.
 */
export interface Feature {
  /** These are the slash commands that it acts on in `join`. They go to the model, as prompts. */
  readonly commands?: readonly AvailableCommand[];
  /** Returns the question that the session's next prompt will answer. */
  openQuestion?(sessionId: string): Question | undefined;
  /** Forgets what it carries from one turn of the conversation to the next, as the user has cleared that. */
  clear?(sessionId: string): Promise<void>;
  /**
   * Runs once a session that takes turns has opened or loaded. `catalogue` starts its servers, and gives nothing if
   * turns are refused.
   */
  greet?(attached: AttachedSession, catalogue: () => Promise<Catalogue | undefined>): void | Promise<void>;
  /** Runs once the turn is admitted. A `StoreUnavailable` from here or a hook refuses the turn. */
  join(turn: TurnView): TurnHooks | Promise<TurnHooks>;
}
