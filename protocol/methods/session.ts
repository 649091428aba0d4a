import * as z from "zod";
import type { Conduct, DirectiveVerdict, Escalation } from "../directive/judge.ts";
import { type Empty, method } from "./method.ts";

const sessionId = z.string().max(200);
export const cwd = z
  .string()
  .max(4096)
  .regex(/^\/[^\0]*$/, "must be an absolute path");
const uri = z.string().max(16_384);
const pairs = z
  .array(z.object({ name: z.string(), value: z.string() }))
  .default([])
  .transform((list) => Object.fromEntries(list.map(({ name, value }) => [name, value])));
const name = z.string().min(1).max(100);
const stdioServer = z.object({ name, command: z.string().min(1), args: z.array(z.string()).default([]), env: pairs });
const httpServer = z.object({ type: z.literal("http"), name, url: z.url({ protocol: /^https?$/ }), headers: pairs });
const mcpServers = z
  .array(z.union([stdioServer, httpServer], "must be a stdio or an http server"))
  .max(64)
  .refine((servers) => JSON.stringify(servers).length <= 65_536, "is past the limit of 65,536 characters")
  .default([]);

const contentBlock = z.discriminatedUnion(
  "type",
  [
    z.object({ type: z.literal("text"), text: z.string() }),
    z.object({ type: z.literal("resource_link"), uri, name: z.string() }),
    z.object({
      type: z.literal("resource"),
      resource: z.object({ uri, text: z.string("must be text: binary attachments are not supported") }),
    }),
  ],
  'must be "text", "resource" or "resource_link"',
);

export type ContentBlock = z.output<typeof contentBlock>;

export interface InterruptedTurn {
  readonly turnId: string;
  readonly startedAt: string;
}

export type ModeId = "default" | "accept_edits" | "read_only";

export interface Mode {
  readonly id: ModeId;
  readonly name: string;
  readonly description: string;
}

/** This is one of ACP's session config options. A model's `value` is `PROVIDER/MODEL`. */
export interface ConfigOption {
  readonly id: "mode" | "model";
  readonly category: "mode" | "model";
  readonly name: string;
  readonly type: "select";
  readonly currentValue: string;
  readonly options: readonly { readonly value: string; readonly name: string; readonly description?: string }[];
}

/** This is what the user can choose in a session, and has chosen. */
export interface SessionChoices {
  readonly modes: { readonly currentModeId: ModeId; readonly availableModes: readonly Mode[] };
  readonly configOptions: readonly ConfigOption[];
}

export interface LoadResult extends SessionChoices {
  readonly _meta: {
    readonly garrison: {
      readonly interruptedTurn?: InterruptedTurn | undefined;
      /** The last turn ended on this question, and the next prompt answers it. */
      readonly question?: Question | undefined;
    };
  };
}

export interface SessionInfo {
  readonly sessionId: string;
  readonly cwd: string;
  readonly title: string | null;
  readonly updatedAt: string;
}

export interface ListResult {
  readonly sessions: readonly SessionInfo[];
  readonly nextCursor?: string | undefined;
}

export type StopReason = "end_turn" | "max_tokens" | "max_turn_requests" | "refusal" | "cancelled";

/** A chat shows these messages when a turn ends in these ways, and the daemon replays them. */
export const STOP_MESSAGES: Partial<Record<StopReason, string>> = {
  cancelled: "Cancelled.",
  max_tokens: "The answer reached max_output_tokens.",
  refusal: "The model declined.",
};

export interface Question {
  readonly id: string;
  readonly text: string;
  readonly choices?: readonly string[] | undefined;
}

export interface PromptResult {
  readonly stopReason: StopReason;
  readonly _meta: {
    readonly garrison: {
      readonly turnId: string;
      /** This names the slash command that the daemon answered by itself. */
      readonly command?: string;
      readonly question?: Question;
      readonly directive?: {
        readonly outcome: DirectiveVerdict["outcome"] | "not_applicable";
        readonly commitments: DirectiveVerdict["commitments"];
      };
      /**
       * This is what the verdict rests on. `first` is as it stood when the model first stopped, before any reminder.
       */
      readonly conduct?: { readonly first: Conduct; readonly final: Conduct };
      /** This is what the model put to the user, with or without a directive. */
      readonly escalations?: readonly Escalation[];
      readonly usage: { readonly inputTokens: number; readonly outputTokens: number; readonly estimated: boolean };
    };
  };
}

const routes = z.enum(["local", "policy"]).optional();

export const newSession = method(
  "session/new",
  z.object({
    cwd,
    mcpServers,
    // An ephemeral session is for completions: it is stored only if it takes a turn.
    _meta: z.object({ garrison: z.object({ routes, ephemeral: z.boolean().optional() }).nullish() }).nullish(),
  }),
).returns<{ readonly sessionId: string } & Partial<SessionChoices>>();

export const loadSession = method(
  "session/load",
  z.object({ sessionId, cwd, mcpServers, _meta: z.object({ garrison: z.object({ routes }).nullish() }).nullish() }),
).returns<LoadResult>();

export const listSessions = method(
  "session/list",
  z.object({
    cwd: cwd.nullish(),
    cursor: z
      .string()
      .regex(/^\d+:[\w-]+$/, "must be the nextCursor of an earlier page")
      .nullish(),
  }),
).returns<ListResult>();

export const closeSession = method("session/close", z.object({ sessionId })).returns<Empty>();

export interface DeleteResult {
  readonly _meta: {
    readonly garrison: {
      /** This is false if there was no such session, which ACP takes as a success. */
      readonly erased: boolean;
    };
  };
}

export const deleteSession = method("session/delete", z.object({ sessionId })).returns<DeleteResult>();

export const prompt = method(
  "session/prompt",
  z.object({
    sessionId,
    prompt: z
      .array(contentBlock)
      .max(1000)
      .refine((blocks) => blocks.some((block) => block.type !== "text" || /\S/.test(block.text)), "must not be empty"),
  }),
).returns<PromptResult>();

export const setMode = method("session/set_mode", z.object({ sessionId, modeId: name })).returns<Empty>();

export const setConfigOption = method(
  "session/set_config_option",
  z.object({ sessionId, configId: z.enum(["mode", "model"]), value: z.string().max(500) }),
).returns<Pick<SessionChoices, "configOptions">>();

export const cancel = method("session/cancel", z.object({ sessionId })).returns<Empty>();

export const abandon = method("_garrison/session/abandon", z.object({ sessionId })).returns<{
  readonly turnId: string;
}>();

export const resume = method("_garrison/session/resume", z.object({ sessionId })).returns<PromptResult>();

export interface ServerCheck {
  readonly name: string;
  /** A `partial` server works, but some of its tools are left out. A `denied` one is not in the policy. */
  readonly state: "ok" | "partial" | "unavailable" | "denied";
  /** This counts the tools that the model is offered. */
  readonly tools: number;
  readonly detail?: string | undefined;
}

export const checkServers = method("_garrison/session/check_servers", z.object({ sessionId: z.string() })).returns<{
  readonly servers: readonly ServerCheck[];
}>();

export interface ModelCheck {
  /** This is absent if the model made the call properly. */
  readonly problem?: string | undefined;
}

export const checkModel = method(
  "_garrison/session/check_model",
  z.object({ sessionId: z.string() }),
).returns<ModelCheck>();
