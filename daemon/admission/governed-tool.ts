import type { ToolCallView } from "../../protocol/rpc/update.ts";
import { redact } from "../../protocol/secrets/redact.ts";
import { abortable } from "../conversation/abort.ts";
import { cutMiddle } from "../conversation/cut.ts";
import { type Log, logBug } from "../conversation/log.ts";
import type { ToolCall, ToolMessage } from "../conversation/message.ts";
import { type Action, type Tool, ToolFailure, type ToolResult } from "../conversation/tool.ts";
import { type Admission, Refused } from "./admission.ts";
import { grantFor, seekApproval } from "./approval.ts";
import type { SessionWork } from "./gate.ts";
import { aboutCall, type Decided, describeCall } from "./tool-entry.ts";
import { denialText, judgeCall } from "./tool-rules.ts";
import { textContent, viewOf } from "./tool-view.ts";
import type { Workbench } from "./workbench.ts";

export interface CallSetting {
  readonly admission: Admission;
  readonly bench: Workbench;
  readonly work: SessionWork;
  /** The catalogue that the model was shown. */
  readonly tools: readonly Tool[];
  readonly approvalMs: number;
  readonly log: Log;
  readonly signal: AbortSignal;
}

export interface CallEnding {
  /** Redacted and cut. */
  readonly message: ToolMessage;
  readonly result: ToolResult;
  readonly secrets: readonly string[];
  /** The gates refused, which ends the turn. */
  readonly refused?: Refused | undefined;
}

/** `stop` is set when the call will not run, and says why to the model. */
type Ruled = Decided & { readonly stop?: string };

/** The one way from a model to a tool: understand the call, judge it, ask, seal, run, and seal again. */
export class GovernedCall {
  readonly #setting: CallSetting;
  readonly #call: ToolCall;
  readonly #tool: Tool | undefined;
  readonly #args: Record<string, unknown> | undefined;
  #action: Action | undefined;
  #shown: ToolCallView | undefined;

  constructor(setting: CallSetting, call: ToolCall) {
    // A tool spends no tokens, so a budget that the last answer used up does not stop it.
    this.#setting = { ...setting, work: { ...setting.work, free: true } };
    this.#call = call;
    this.#tool = setting.tools.find(({ name }) => name === call.name);
    this.#args = parseArguments(call.arguments);
  }

  /** Always ends in a result for the model, even when the turn is cancelled or refused. */
  async run(): Promise<CallEnding> {
    const { admission, work, signal } = this.#setting;
    try {
      await admission.admit(work, signal);
      const { stop, path, ...decided } = await this.#decide();
      const details = describeCall(work, this.#call, this.#action, path);
      await admission.sealFirst(work, { kind: "tool", ...aboutCall(work, this.#call), ...decided, ...details });
      if (stop !== undefined || !this.#action)
        return await this.#finish({ text: stop ?? "", failed: true }, decided.decision === "deny");
      return await this.#finish(await this.#perform(this.#action), false);
    } catch (error) {
      if (!(error instanceof Refused) && !signal.aborted) throw error;
      const refused = error instanceof Refused ? error : undefined;
      const text = `The call did not run: the turn was ${refused ? "refused" : "cancelled"}.`;
      return { ...(await this.#finish({ text, failed: true }, false)), refused };
    }
  }

  async #decide(): Promise<Ruled> {
    const { admission, bench, work, approvalMs, signal } = this.#setting;
    const tool = this.#tool;
    const invalid = (stop: string): Ruled => ({ decision: "invalid", decidedBy: "default", stop });
    if (!tool)
      return invalid(
        `There is no tool of that name. The tools are: ${this.#setting.tools.map(({ name }) => name).join(", ")}.`,
      );
    const denied = this.#denied(tool);
    if (denied) return denied;
    if (!this.#args) return invalid("The arguments are not a JSON object. Send them again, whole.");
    try {
      this.#action = await tool.prepare(this.#args, bench.context(signal));
    } catch (error) {
      signal.throwIfAborted();
      const { text } = this.#failure(error);
      return error instanceof ToolFailure && error.denial
        ? { decision: "deny", decidedBy: "rule", ...error.denial, stop: text }
        : invalid(text);
    }

    const { decision, rule, reason, observed } = judgeCall(bench.inForce, tool, this.#action, bench.context(signal));
    for (const would of observed) {
      const fields = {
        kind: "observed",
        work: "turn",
        ...aboutCall(work, this.#call),
        decision: would.decision,
        rule: would.rule,
      };
      await admission.sealOnce(work, `rule ${would.rule}`, fields);
    }
    if (decision === "deny") return { decision, decidedBy: "rule", rule, stop: denialText({ rule, reason }) };
    if (decision === "allow") return { decision, decidedBy: rule === undefined ? "default" : "rule", rule };

    const approval = {
      sessionId: work.session.id,
      view: await this.#show(),
      grant: grantFor(tool, this.#call, this.#action),
      waitMs: approvalMs,
    };
    const answer = { ...(await seekApproval(bench, approval, signal)), rule };
    if (answer.decision !== "allow") {
      const why = answer.decidedBy === "user" ? "The user rejected this call" : "The user did not answer in time";
      return { ...answer, stop: `${why}, so it did not run. Do not repeat it unless they ask.` };
    }
    // The policy may have changed while the user was deciding, and nothing beats a deny.
    await admission.admit(work, signal);
    return this.#denied(tool) ?? answer;
  }

  #denied(tool: Tool): Ruled | undefined {
    const { bench, signal } = this.#setting;
    const judgement = judgeCall(bench.inForce, tool, this.#action, bench.context(signal));
    return judgement.decision === "deny"
      ? { decision: "deny", decidedBy: "rule", rule: judgement.rule, stop: denialText(judgement) }
      : undefined;
  }

  async #perform(action: Action): Promise<ToolResult> {
    const { admission, bench, work, signal } = this.#setting;
    await this.#show();
    await this.#update({ status: "in_progress" });
    const started = performance.now();
    let result: ToolResult;
    let outcome: string;
    try {
      signal.throwIfAborted();
      result = await action.run(bench.context(signal));
      outcome = result.failed ? "failed" : "ok";
    } catch (error) {
      result = signal.aborted
        ? { text: "The turn was cancelled during this call, so it may have run in part.", failed: true }
        : this.#failure(error);
      outcome = signal.aborted ? "cancelled" : "failed";
    }
    const measures = {
      exitCode: result.exitCode,
      resultBytes: Buffer.byteLength(result.text),
      ms: Math.round(performance.now() - started),
    };
    await admission.sealAfter(work, { kind: "tool_result", ...aboutCall(work, this.#call), outcome, ...measures });
    return result;
  }

  async #finish(result: ToolResult, denied: boolean): Promise<CallEnding> {
    const { namer, resultBytes } = this.#setting.bench.limits();
    // Redacted before it is cut, so that no half of a secret is left.
    const { text: whole, families } = namer ? redact(result.text, namer) : { text: result.text, families: [] };
    const text = cutMiddle(whole, resultBytes, result.omittedBytes);
    const failed = result.failed ?? false;
    const { title = "", kind = "other", content = [] } = await this.#show();
    const _meta = { garrison: { tool: this.#call.name.slice(0, 100), denied } };
    await this.#update({
      status: failed ? "failed" : "completed",
      content: [...(failed ? [] : content), textContent(text)],
      _meta,
    });
    const message: ToolMessage = {
      role: "tool",
      callId: this.#call.id,
      text,
      failed,
      title,
      kind,
      paths: this.#action?.paths,
    };
    return { message, result, secrets: [...families, ...(result.secrets ?? [])] };
  }

  #failure(error: unknown): ToolResult {
    if (error instanceof ToolFailure) return { text: error.message, failed: true };
    return {
      text: `The tool failed inside Garrison (reference ${logBug(this.#setting.log, error, "a tool")}).`,
      failed: true,
    };
  }

  async #show(): Promise<ToolCallView> {
    if (this.#shown) return this.#shown;
    const view = viewOf(this.#call, this.#args, this.#tool, this.#action);
    this.#shown = view;
    await this.#update(view, "tool_call");
    return view;
  }

  async #update(
    view: Omit<ToolCallView, "toolCallId">,
    sessionUpdate: "tool_call" | "tool_call_update" = "tool_call_update",
  ): Promise<void> {
    const { bench, work, signal } = this.#setting;
    await abortable(
      bench.client.update(work.session.id, { sessionUpdate, toolCallId: this.#call.id, ...view }),
      signal,
    ).catch(() => {});
  }
}

function parseArguments(text: string): Record<string, unknown> | undefined {
  try {
    const value: unknown = JSON.parse(text.trim() || "{}");
    // Also fails on nesting so deep that it could never be sent on.
    JSON.stringify(value);
    return typeof value === "object" && value !== null && !Array.isArray(value)
      ? (value as Record<string, unknown>)
      : undefined;
  } catch {
    return undefined;
  }
}
