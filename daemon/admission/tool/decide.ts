import type { ModeId } from "../../../protocol/methods/session.ts";
import type { ToolCallView } from "../../../protocol/methods/update.ts";
import { judgeCall } from "../../../protocol/policy/judge.ts";
import type { CallVerdict } from "../../../protocol/policy/rules.ts";
import { type Log, logBug } from "../../../system/log.ts";
import type { GuardVerdict, ProposedCall, StepPart } from "../../conversation/feature.ts";
import type { ToolCall } from "../../conversation/message.ts";
import type { ToolInfo } from "../../conversation/tool.ts";
import { type Action, type Tool, ToolFailure } from "../../conversation/tool.ts";
import type { Admission } from "../admission.ts";
import type { Admitted, RunningTurn } from "../work.ts";
import { grantFor, seekApproval } from "./approval.ts";
import { findTool } from "./catalogue.ts";
import { aboutCall, type CallDecision, exceptionFields } from "./entry.ts";
import { judgeAction, policyDenial } from "./judge.ts";
import { modeAccepts, modeForbids } from "./modes.ts";
import { unknownToolText } from "./repair.ts";
import type { SessionTools } from "./session-tools.ts";

const READ_ONLY =
  "The session is in read-only mode, so this call did not run. Look with the file tools, and say what you would change.";
const DO_NOT_REPEAT = "so it did not run. Do not repeat it unless they ask.";

const REJECTED: Wording = {
  text: `This call needs the user's approval and was refused it, ${DO_NOT_REPEAT}`,
  shown: "The call was rejected.",
};
const UNAPPROVED: Partial<Record<CallDecision["decidedBy"], Wording>> = {
  unattended: { ...REJECTED, shown: "The call did not run, because it needs approval and nobody was there to ask." },
  timeout: {
    text: `The user did not answer in time, ${DO_NOT_REPEAT}`,
    shown: "The call did not run, because nobody answered in time.",
  },
  // Nobody has said no here, and after a restart the model is to go on with this very call.
  disconnect: {
    text: "The session was closed before the user answered, so this call did not run. Make it again if it is still needed.",
    shown: "The call did not run, because the session was closed before it was answered.",
  },
};

/** This says why a call did not run or failed: `text` to the model, and `shown` to the user. */
export interface Wording {
  readonly text: string;
  readonly shown: string;
}

export interface DecideSetting {
  readonly admission: Admission;
  readonly sessionTools: SessionTools;
  readonly work: Admitted<RunningTurn>;
  /** `tools` is the catalogue that the model was shown, and `parts` holds the guards that were told of it. */
  readonly tools: readonly ToolInfo[];
  readonly parts: readonly StepPart[];
  /** This gives the session's mode, which the user may change at any moment. */
  readonly mode: () => ModeId;
  readonly approvalMs: number;
  readonly log: Log;
  readonly signal: AbortSignal;
}

export interface DecideSteps {
  /** Shows the call to the user. */
  show(action: Action): Promise<ToolCallView>;
  /** Runs the call's rehearsals, and gives the text of one that failed. */
  rehearse(): Promise<{ rule: string; stop: Wording } | undefined>;
}

export interface DecidedCall extends CallDecision {
  /** This is set when the call will not run. */
  readonly stop?: Wording;
  readonly action?: Action;
  /** This is the work as it was admitted last, if the call got as far as that. */
  readonly readmitted?: Admitted<RunningTurn>;
  readonly fields?: GuardVerdict["fields"];
}

/**
 * Decides whether a call runs: the policy's denials, the guards, the tool's own checks, a rehearsal, and last the user.
 */
export async function decideCall(
  setting: DecideSetting,
  call: ToolCall,
  args: ProposedCall["args"] | undefined,
  steps: DecideSteps,
): Promise<DecidedCall> {
  const { sessionTools, work, tools, parts, signal } = setting;
  const tool = findTool(tools, call.name);
  if (!tool)
    return invalid({ text: unknownToolText(tools, call.name), shown: "The model called a tool that does not exist." });

  const command = tool.name === "bash" && typeof args?.command === "string" ? args.command : undefined;
  const early = judgeCall(work.policy, { tool: tool.name, command, server: tool.server });
  if (early.decision === "deny")
    return { decision: "deny", decidedBy: "rule", rule: early.rule, stop: worded(policyDenial(early)) };
  if (modeForbids(setting.mode(), tool))
    return { decision: "deny", decidedBy: "mode", stop: worded(new ToolFailure(READ_ONLY)) };
  if (!args)
    return invalid({
      text: "The arguments are not a JSON object. Send them again, whole.",
      shown: "The model's arguments could not be read.",
    });

  let guarded: GuardVerdict = {};
  for (const { guard } of parts) {
    const { stop, ask, observed = [], fields } = guard?.({ name: tool.name, args }) ?? {};
    await sealObserved(setting, call, observed);
    guarded = { ask: ask?.consent ? ask : (guarded.ask ?? ask), fields: { ...guarded.fields, ...fields } };
    if (stop) return { decision: stop.decision, decidedBy: "rule", rule: stop.rule, stop, fields: guarded.fields };
  }
  let action: Action;
  try {
    action = await tool.prepare(args, sessionTools.context(work, signal));
  } catch (error) {
    signal.throwIfAborted();
    const stop = failureWording(error, setting.log);
    return error instanceof ToolFailure && error.denial
      ? { decision: "deny", decidedBy: "rule", ...error.denial, stop }
      : invalid(stop);
  }
  return { ...(await decideAction(setting, call, tool, action, guarded.ask, steps)), action, fields: guarded.fields };
}

async function decideAction(
  setting: DecideSetting,
  call: ToolCall,
  tool: Tool,
  action: Action,
  ask: GuardVerdict["ask"],
  steps: DecideSteps,
): Promise<DecidedCall> {
  const { admission, sessionTools, work, approvalMs, signal } = setting;
  const judge = (admitted: Admitted<RunningTurn>): CallVerdict =>
    judgeAction(admitted.policy, tool, action, sessionTools.context(admitted, signal));
  const denial = (judged: CallVerdict): DecidedCall | undefined =>
    judged.decision === "deny"
      ? { decision: "deny", decidedBy: "rule", rule: judged.rule, stop: worded(policyDenial(judged)) }
      : undefined;
  const verdict = judge(work);
  await sealObserved(setting, call, verdict.observed);
  const denied = denial(verdict);
  if (denied) return denied;
  const failed = await steps.rehearse();
  if (failed) return { decision: "held", decidedBy: "rule", ...failed };

  const rule = ask?.rule ?? verdict.rule;
  let answer: CallDecision = { decision: "allow", decidedBy: rule === undefined ? "default" : "rule" };
  let reason: string | undefined;
  if (!ask && modeAccepts(setting.mode(), action, verdict)) answer = { decision: "allow", decidedBy: "mode" };
  else if (ask || verdict.decision === "ask") {
    const shown = await steps.show(action);
    const lifted = verdict.exceptions && `only the exception "${verdict.exceptions.join('", "')}" permits this`;
    const view = { ...shown, title: [shown.title, ask?.consent, lifted].filter(Boolean).join(": ") };
    const grant = ask?.consent ? undefined : grantFor(tool, call, action);
    ({ reason, ...answer } = await seekApproval(
      sessionTools,
      { sessionId: work.session.id, view, grant, waitMs: approvalMs },
      signal,
    ));
  }
  if (answer.decision !== "allow") {
    const why = UNAPPROVED[answer.decidedBy] ?? REJECTED;
    return {
      ...answer,
      rule,
      ...exceptionFields(verdict),
      stop: {
        text: reason ? `${why.text} The user says: ${reason}` : why.text,
        shown: reason ? `The call was rejected: ${reason}` : why.shown,
      },
    };
  }
  // The policy may have changed during a rehearsal or while the user was deciding, and nothing beats a deny.
  const readmitted = await admission.admit(work, signal);
  const last = judge(readmitted);
  // A call that nobody was asked about uses no exception. `confirmCall` stops it if it now needs one.
  const asked = answer.decidedBy === "user" || answer.decidedBy === "grant";
  return { ...(denial(last) ?? { ...answer, rule, ...(asked && exceptionFields(last)) }), readmitted };
}

/**
 * Admits a sealed call for the last time, just before it runs. It throws if a policy newer than that of `setting.work`
 * denies the call, or wants an approval that was not given.
 */
export async function confirmCall(
  { admission, sessionTools, work, mode, signal }: DecideSetting,
  tool: Tool,
  action: Action,
  approved: boolean,
): Promise<Admitted<RunningTurn>> {
  let current = await admission.admit(work, signal);
  // A gate may have waited, and the policy changed meanwhile.
  while (current.policy !== work.session.policySnapshot().policy) current = await admission.admit(work, signal);
  if (modeForbids(mode(), tool)) throw new ToolFailure(READ_ONLY);
  if (current.policy === work.policy) return current;
  const verdict = judgeAction(current.policy, tool, action, sessionTools.context(current, signal));

  if (verdict.decision === "deny") throw policyDenial(verdict);
  if (verdict.decision === "allow" || approved || modeAccepts(mode(), action, verdict)) return current;
  throw new ToolFailure(
    "The policy has just changed, and this call now needs approval. It did not run; make it again.",
    { rule: verdict.rule ?? "default" },
  );
}

export function failureWording(error: unknown, log: Log): Wording {
  if (error instanceof ToolFailure) return worded(error);
  const text = `The tool failed inside Garrison; the log has the details under reference ${logBug(log, error, "a tool")}.`;
  return { text, shown: text };
}

function worded({ message, shown }: ToolFailure): Wording {
  return { text: message, shown };
}

async function sealObserved(
  { admission, work }: DecideSetting,
  call: ToolCall,
  observed: NonNullable<GuardVerdict["observed"]>,
): Promise<void> {
  for (const { rule, decision } of observed) {
    await admission.sealOnce(work, `rule ${rule}`, {
      kind: "observed",
      work: "turn",
      ...aboutCall(work, call),
      decision,
      rule,
    });
  }
}

function invalid(stop: Wording): DecidedCall {
  return { decision: "invalid", decidedBy: "default", stop };
}
