// This file lists what the package exports. It loads no native module, and starts nothing until asked.

export type { CompleteResult, Outcome } from "../../protocol/methods/completion.ts";
export type { Methods } from "../../protocol/methods/index.ts";
export type {
  ConfigOption,
  ContentBlock,
  LoadResult,
  Mode,
  ModeId,
  PromptResult,
  Question,
  SessionChoices,
  StopReason,
} from "../../protocol/methods/session.ts";
export { slashCommandIn } from "../../protocol/methods/slash-command.ts";
export type { Status } from "../../protocol/methods/status.ts";
export type {
  AvailableCommand,
  PermissionAnswer,
  PermissionChoice,
  PermissionRequest,
  SessionUpdate,
} from "../../protocol/methods/update.ts";
export { CODE, DECISION_CODE, type Decision, type Refusal, RpcError } from "../../protocol/rpc/errors.ts";
export type { Verification } from "../../protocol/trail/verify/verification.ts";
export { UsageError, UsageError as Unusable } from "../../system/exit.ts";
export { type ConnectOptions, type EditorBuffers, GarrisonClient, type TurnListener } from "./client.ts";
export { NoDaemon } from "./socket.ts";
export { stopDaemon } from "./stop.ts";
export { type Cursor, type Suggestion, Suggestions, type SuggestionsOptions } from "./suggestions.ts";
export { type TrailOptions, verifyTrail } from "./trail.ts";
