import { randomUUID } from "node:crypto";
import { relative } from "node:path";
import { judgeCall } from "../../../protocol/policy/judge.ts";
import type { Log } from "../../../system/log.ts";
import { type FileChange, type FileEdit, ToolFailure } from "../../conversation/tool.ts";
import { changeSince, fencePath, undoEdit } from "../../tools/files/index.ts";
import type { Admission } from "../admission.ts";
import { type Admitted, type TurnRequest, workOf } from "../work.ts";
import { failureWording } from "./decide.ts";
import { sealablePaths } from "./entry.ts";
import type { SessionTools } from "./session-tools.ts";

export interface EditsSetting {
  readonly admission: Admission;
  readonly sessionTools: SessionTools;
  readonly request: TurnRequest;
  readonly log: Log;
  readonly signal: AbortSignal;
}

export interface TurnEdit extends FileEdit {
  readonly turnId: string;
  /** This is the tool that made the edit. */
  readonly tool: string;
}

/**
 * Takes back one edit as the user's own call: admitted, judged and sealed as the edit was, with the tool's name `undo`.
 * It returns why the file was left, if it was, and throws `Refused`.
 */
export async function governedUndo(setting: EditsSetting, edit: TurnEdit): Promise<string | undefined> {
  const { admission, sessionTools, request, log, signal } = setting;
  const work = await admission.admit(request, signal);
  const about = { turn: edit.turnId, call: `undo-${randomUUID()}`, tool: "undo" };
  const denied = denialOf(setting, work, edit);
  await admission.sealFirst(work, {
    kind: "tool",
    ...about,
    decision: denied ? "deny" : "allow",
    decidedBy: denied ? "rule" : "user",
    rule: denied?.denial?.rule,
    paths: sealablePaths(work, [relative(work.session.root, edit.path)]),
    argumentBytes: 0,
  });
  if (denied) return denied.shown;

  const started = performance.now();
  let outcome: "ok" | "failed" | "cancelled" = "failed";
  try {
    // The policy may have changed while the entry was sealed.
    const current = await admission.admit(request, signal);
    const late = denialOf(setting, current, edit);
    if (late) return late.shown;
    const failure = await undoEdit(sessionTools.context(current, signal), edit).catch((error: unknown) => {
      signal.throwIfAborted();
      return failureWording(error, log).shown;
    });
    if (!failure) outcome = "ok";
    return failure || undefined;
  } finally {
    if (outcome !== "ok" && signal.aborted) outcome = "cancelled";
    const ms = Math.round(performance.now() - started);
    await admission.sealAfter(workOf(request), { kind: "tool_result", ...about, outcome, resultBytes: 0, ms });
  }
}

/** Yields how each file now differs from before its edit, or why it cannot be shown. It throws `Refused`. */
export async function* changesSince(
  { admission, sessionTools, request, log, signal }: EditsSetting,
  edits: Iterable<FileEdit>,
): AsyncGenerator<FileChange | { readonly path: string; readonly problem: string }> {
  const context = sessionTools.context(await admission.admit(request, signal), signal);
  for (const edit of edits) {
    yield await changeSince(context, edit).catch((error: unknown) => {
      signal.throwIfAborted();
      return { path: edit.path, problem: failureWording(error, log).shown };
    });
  }
}

/** A rule that only asks is answered by the user's command. */
function denialOf(
  { sessionTools, signal }: EditsSetting,
  work: Admitted<TurnRequest>,
  { tool, path }: TurnEdit,
): ToolFailure | undefined {
  const { decision, rule = "default" } = judgeCall(work.policy, { tool });
  if (decision === "deny") return new ToolFailure(`The policy now denies such an edit (rule "${rule}").`, { rule });
  try {
    fencePath(sessionTools.context(work, signal), `./${relative(work.session.root, path)}`, "write");
    return undefined;
  } catch (error) {
    if (error instanceof ToolFailure) return error;
    throw error;
  }
}
