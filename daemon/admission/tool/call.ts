import type { ToolCallView } from "../../../protocol/methods/update.ts";
import { matchesWildcard } from "../../../protocol/policy/wildcard.ts";
import { redact } from "../../../protocol/secrets/redact.ts";
import { abortable } from "../../../system/abort.ts";
import { cutMiddle } from "../../../system/text.ts";
import type { RunningCall, TurnHooks } from "../../conversation/feature.ts";
import type { ToolCall, ToolMessage } from "../../conversation/message.ts";
import type { ToolArguments } from "../../conversation/tool.ts";
import {
  type Action,
  type FileEdit,
  type ShownCall,
  type Tool,
  ToolFailure,
  type ToolResult,
} from "../../conversation/tool.ts";
import { Refused } from "../admission.ts";
import type { Admitted, RunningTurn } from "../work.ts";
import { workOf } from "../work.ts";
import { findTool, infoOf } from "./catalogue.ts";
import { confirmCall, type DecideSetting, decideCall, failureWording, type Wording } from "./decide.ts";
import { aboutCall, describeCall } from "./entry.ts";
import { liveOutput } from "./live-output.ts";
import { repairCall } from "./repair.ts";
import { endingOf, parseArguments, viewOf } from "./view.ts";

export interface CallSetting extends Omit<DecideSetting, "work"> {
  readonly work: RunningTurn;
  readonly hooks: readonly TurnHooks[];
  /** This call is itself a rehearsal, so it gets none. */
  readonly rehearsing?: boolean;
}

export interface CallEnding {
  /** This is the call's result, already redacted and cut. */
  readonly message: ToolMessage;
  /** These are its rehearsals and then the call itself, as the user saw them. */
  readonly shown: readonly ShownCall[];
  /** This is set if the call changed files, or ran something else that may have had effects. */
  readonly effect: { readonly tool: string; readonly title: string; readonly edits: readonly FileEdit[] } | undefined;
  readonly secrets: readonly string[];
  readonly rehearsalFailed: boolean;
  /** The gates refused, which ends the turn. */
  readonly refused?: Refused | undefined;
}

/** This is the one way from a model to a tool: it judges the call, seals that, runs it, and seals again. */
export class GovernedCall {
  readonly #setting: CallSetting;
  #call: ToolCall;
  readonly #tool: Tool | undefined;
  #args: ToolArguments | undefined;
  /** This tells the model what was corrected in its call. */
  #note: string | undefined;
  #action: Action | undefined;
  #shown: ToolCallView | undefined;
  #failedRehearsal: CallEnding | undefined;
  readonly #rehearsals: ShownCall[] = [];
  #ran = false;

  constructor(setting: CallSetting, call: ToolCall) {
    // A tool spends no tokens, so a budget that the last answer used up does not stop it.
    this.#setting = { ...setting, work: { ...setting.work, free: true } };
    // A rehearsal gets exactly the arguments of the call that it rehearses.
    this.#call = setting.rehearsing ? call : repairCall(setting.tools, call);
    this.#tool = findTool(setting.tools, this.#call.name);
    this.#args = parseArguments(this.#call.arguments);
  }

  /** Always ends in a result for the model, even when the turn is cancelled or refused. */
  async run(): Promise<CallEnding> {
    const { admission, signal } = this.#setting;
    try {
      const admitted = await admission.admit(this.#setting.work, signal);
      await this.#repairFromProject(admitted);
      const [call, tool, args] = [this.#call, this.#tool, this.#args];
      const steps = { show: (action: Action) => this.#show(action), rehearse: () => this.#rehearse(admitted) };
      const { stop, path, action, fields, readmitted, ...decided } = await decideCall(
        { ...this.#setting, work: admitted },
        call,
        args,
        steps,
      );
      const work = readmitted ?? admitted;
      this.#action = action;
      const details = describeCall(work, call, args, action, path, this.#setting.sessionTools.commandKey);
      await admission.sealFirst(work, { kind: "tool", ...aboutCall(work, call), ...decided, ...details, ...fields });
      if (stop !== undefined || !action || !tool || !args)
        return await this.#finish(
          { text: stop?.text ?? "", shown: stop?.shown, failed: true },
          decided.decision === "deny",
        );
      const approved = decided.decidedBy === "user" || decided.decidedBy === "grant";
      const recheck = (): Promise<Admitted<RunningTurn>> =>
        confirmCall({ ...this.#setting, work: admitted }, tool, action, approved);
      return await this.#finish(await this.#perform(work, tool, args, action, recheck), false);
    } catch (error) {
      if (!(error instanceof Refused) && !signal.aborted) throw error;
      const refused = error instanceof Refused ? error : undefined;
      const text = `The call did not run: the turn was ${refused ? "refused" : "cancelled"}.`;
      return { ...(await this.#finish({ text, failed: true }, false)), refused };
    }
  }

  async #repairFromProject(work: Admitted<RunningTurn>): Promise<void> {
    const { sessionTools, signal } = this.#setting;
    const repaired = this.#args && (await this.#tool?.repair?.(this.#args, sessionTools.context(work, signal)));
    if (!repaired) return;
    this.#args = repaired.args;
    this.#call = { ...this.#call, arguments: JSON.stringify(repaired.args) };
    this.#note = repaired.note;
  }

  async #rehearse({ policy }: Admitted<RunningTurn>): Promise<{ rule: string; stop: Wording } | undefined> {
    const { rehearsing, signal } = this.#setting;
    const { id, name } = this.#call;
    const rules = rehearsing
      ? []
      : policy.parsed.tools.filter(({ match, mode }) => mode === "enforce" && matchesWildcard(match, name));
    for (const [index, { id: rule, dry_run }] of rules.entries()) {
      if (dry_run === undefined || dry_run === name || rules.findIndex((each) => each.dry_run === dry_run) < index)
        continue;
      const ending = await new GovernedCall(
        { ...this.#setting, rehearsing: true },
        { ...this.#call, id: `${id}-dry${index}`, name: dry_run },
      ).run();
      this.#rehearsals.push(...ending.shown);
      if (ending.refused) throw ending.refused;
      signal.throwIfAborted();
      if (!ending.message.failed) continue;
      this.#failedRehearsal = ending;
      return {
        rule,
        stop: {
          text: `The call did not run, because its rehearsal with ${dry_run} failed. Fix the cause and try again.\n${ending.message.text}`,
          shown: "The call did not run, because its rehearsal failed.",
        },
      };
    }
    return undefined;
  }

  async #perform(
    work: Admitted<RunningTurn>,
    tool: Tool,
    args: RunningCall["args"],
    action: Action,
    recheck: () => Promise<Admitted<RunningTurn>>,
  ): Promise<ToolResult> {
    const { admission, sessionTools, hooks, log, signal } = this.#setting;
    const { run: _, ...described } = action;
    const running: RunningCall = { name: tool.name, args, call: this.#call, tool: infoOf(tool), action: described };
    await this.#show(action);
    await this.#update({ status: "in_progress" });
    for (const hook of hooks) await hook.beforeRun?.(running);
    const started = performance.now();
    let result: ToolResult;
    let rule: string | undefined;
    let cancelled = false;
    let output = "";
    let refused: Refused | undefined;
    try {
      // The seal, a slow client or a feature's look at the project may have taken seconds.
      const current = await recheck();
      signal.throwIfAborted();
      const context = sessionTools.context(current, signal);
      const onOutput = liveOutput(context.bounds.redactor, (text, view) => {
        output = text;
        return this.#update(view);
      });
      this.#ran = true;
      result = await action.run({ ...context, onOutput });
    } catch (error) {
      cancelled = signal.aborted;
      refused = error instanceof Refused ? error : undefined;
      rule = error instanceof ToolFailure ? error.denial?.rule : undefined;
      const text = cancelled
        ? "The turn was cancelled during this call, so it may have run in part."
        : refused?.message;
      result = { ...(text === undefined ? failureWording(error, log) : { text }), failed: true };
      // The user keeps what a command had printed before they stopped it.
      if (cancelled && output) result = { ...result, shown: `${output.trimEnd()}\n${text}` };
    }
    const outcome = cancelled ? "cancelled" : result.failed ? "failed" : "ok";
    const measures = {
      exitCode: result.exitCode,
      resultBytes: Buffer.byteLength(result.text),
      ms: Math.round(performance.now() - started),
    };
    await admission.sealAfter(workOf(work), {
      kind: "tool_result",
      ...aboutCall(work, this.#call),
      outcome,
      rule,
      ...measures,
    });
    for (const hook of hooks) await hook.afterRun?.(running, result);
    if (refused) throw refused;
    // If this wait fails, so does the one before the next model call, and nothing is sent.
    await sessionTools.awaitIndex(workOf(work), signal).catch(() => {});
    return result;
  }

  async #finish(
    { text: raw, shown = raw, edits, failed = false, plan, omittedBytes, secrets = [] }: ToolResult,
    denied: boolean,
  ): Promise<CallEnding> {
    const { redactor, resultBytes } = this.#setting.sessionTools.limits(workOf(this.#setting.work));
    // The text is redacted before it is cut, so that no half of a secret is left.
    const { text: whole, families } = redact(this.#note ? `${raw}\n[${this.#note}]` : raw, redactor);
    const text = cutMiddle(whole, resultBytes, omittedBytes);
    const view = await this.#show(this.#action);
    const { title = "", kind } = view;
    const forUser = (): string =>
      shown === raw && !this.#note ? text : cutMiddle(redact(shown, redactor).text, resultBytes, omittedBytes);
    // What a tool for planning or asking answers is for the model alone.
    const seen = { view, text: kind === "think" && !failed ? "" : forUser(), failed, denied };
    await this.#update(endingOf(seen));
    const unknownEffects = this.#ran && (kind === "execute" || kind === "other");
    return {
      message: { role: "tool", callId: this.#call.id, text, failed, title, kind, plan, paths: this.#action?.paths },
      shown: [...this.#rehearsals, seen],
      effect: edits || unknownEffects ? { tool: this.#call.name, title, edits: edits ?? [] } : undefined,
      secrets: [...families, ...secrets, ...(this.#failedRehearsal?.secrets ?? [])],
      rehearsalFailed: this.#failedRehearsal !== undefined,
    };
  }

  async #show(action: Action | undefined): Promise<ToolCallView> {
    if (this.#shown) return this.#shown;
    const view = viewOf(this.#call, this.#args, this.#tool, action);
    this.#shown = view;
    await this.#update(view, "tool_call");
    return view;
  }

  async #update(
    view: Omit<ToolCallView, "toolCallId">,
    sessionUpdate: "tool_call" | "tool_call_update" = "tool_call_update",
  ): Promise<void> {
    const { sessionTools, work, signal } = this.#setting;
    await abortable(
      sessionTools.client.update(work.session.id, { sessionUpdate, toolCallId: this.#call.id, ...view }),
      signal,
    ).catch(() => {});
  }
}
