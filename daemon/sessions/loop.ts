import type { Config } from "../../protocol/config/load.ts";
import type { ModeId, StopReason } from "../../protocol/methods/session.ts";
import type { Log } from "../../system/log.ts";
import type { Admission } from "../admission/admission.ts";
import { type CallEnding, GovernedCall } from "../admission/tool/call.ts";
import { modeSection } from "../admission/tool/modes.ts";
import { rejectedTool } from "../admission/tool/server-tools.ts";
import type { SessionTools } from "../admission/tool/session-tools.ts";
import type { Admitted, RunningTurn } from "../admission/work.ts";
import { ModelFailure } from "../conversation/failure.ts";
import type { StepPart, TurnHooks } from "../conversation/feature.ts";
import type { ToolCall } from "../conversation/message.ts";
import type { ToolInfo } from "../conversation/tool.ts";
import type { Dialogue } from "./dialogue.ts";
import { aside, notRun, planUpdate } from "./history.ts";
import type { SessionRecord } from "./record.ts";
import { explainCallAsText, explainSilence, StallWatch } from "./stalls.ts";
import { briefingOf } from "./system-prompt.ts";

const MAX_FAILED_REHEARSALS = 3;

export interface LoopSetting {
  readonly admission: Admission;
  readonly settings: Config["turns"];
  readonly log: Log;
  readonly sessionTools: SessionTools;
  readonly mode: () => ModeId;
  readonly record: SessionRecord;
  readonly dialogue: Dialogue;
  readonly hooks: readonly TurnHooks[];
  readonly work: RunningTurn;
  readonly signal: AbortSignal;
}

/** This is what the model was shown at one step, and so what its calls are judged by. */
interface Step {
  readonly tools: readonly ToolInfo[];
  readonly parts: readonly StepPart[];
}

/** Calls the model, runs its calls, and repeats until it has nothing more to run. */
export class Loop {
  readonly #setting: LoopSetting;
  /** These are the families of the secrets in what the model has not been sent yet. */
  #secrets: readonly string[];
  #failedRehearsals = 0;
  readonly #stalls = new StallWatch();

  constructor(setting: LoopSetting) {
    this.#setting = setting;
    this.#secrets = setting.work.secrets ?? [];
  }

  async run(): Promise<StopReason> {
    const { admission, sessionTools, dialogue, settings, work, signal } = this.#setting;
    for (let count = 0; count < settings.maxSteps; count++) {
      // Admission comes before the catalogue, which may start servers.
      const admitted = await admission.admit({ ...work, secrets: this.#secrets }, signal);
      const step = await this.#prepareStep(admitted);

      const instructions = await sessionTools.instructions(admitted, dialogue.paths, signal);
      const briefing = briefingOf(admitted.policy.contentDigest, instructions, step.parts);
      const answer = await dialogue
        .answer(briefing, step.tools, this.#secrets)
        .catch((error: unknown) => this.#dropRejectedTool(error, step));
      if (!answer) continue;
      const { stop, text, calls = [] } = answer;

      this.#secrets = [];
      await this.#runCalls(step, calls, stop !== "end_turn");
      if (signal.aborted) return "cancelled";
      if (this.#failedRehearsals >= MAX_FAILED_REHEARSALS) {
        dialogue.say(
          `The turn has stopped, because a rehearsal failed ${MAX_FAILED_REHEARSALS} times. The real call did not run.`,
        );
      }
      if (this.#halted()) return "end_turn";
      if (this.#stalls.reason) {
        dialogue.say(`The turn has stopped, because ${this.#stalls.reason}. Say how to go on, or try another model.`);
        return "max_turn_requests";
      }
      if (calls.length > 0) continue;
      const miscalled = explainCallAsText(text, step.tools);
      if (!miscalled && stop === "end_turn" && (await this.#shouldContinue())) continue;
      if (miscalled) dialogue.say(miscalled);
      else if (text.trim() === "") dialogue.tell(explainSilence(stop));
      return stop;
    }
    dialogue.say(`The turn has stopped at its limit of ${settings.maxSteps} steps (max_steps).`);
    return "max_turn_requests";
  }

  async #prepareStep(work: Admitted<RunningTurn>): Promise<Step> {
    const { sessionTools, hooks, mode, signal } = this.#setting;
    const catalogue = await sessionTools.catalogue(
      work,
      signal,
      hooks.flatMap(({ tools = [] }) => tools),
    );
    const parts = hooks.flatMap((hook) => hook.step?.(catalogue) ?? []);
    const sections = [...(catalogue.instructions ?? []), modeSection(mode())];
    return { tools: catalogue.tools, parts: [...parts, { sections }] };
  }

  /** Leaves out the MCP tool that made the provider reject a request, or else throws the error on. */
  #dropRejectedTool(error: unknown, { tools }: Step): undefined {
    const name = error instanceof ModelFailure ? rejectedTool(error, tools) : undefined;
    if (name === undefined) throw error;
    this.#setting.sessionTools.rejected.add(name);
    return undefined;
  }

  /** Runs the calls one at a time, and gives every call a result. */
  async #runCalls(step: Step, calls: readonly ToolCall[], cutOff: boolean): Promise<void> {
    const { sessionTools, dialogue, record, settings, work, signal } = this.#setting;
    sessionTools.callsInStep = Math.max(1, calls.length);
    for (const [index, call] of calls.entries()) {
      if (cutOff || signal.aborted || this.#halted()) {
        const result = notRun(call, cutOff ? "the answer was cut off; make smaller calls" : "the turn ended first");
        // A call that is cut off ends somewhere else each time, so its arguments do not make it a new one.
        dialogue.add(cutOff ? this.#stalls.observe({ ...call, arguments: "" }, result) : result, []);
        continue;
      }
      // Unless the call and every result before it are stored, a resumed turn could not tell what may have run.
      await record.owed.catchUp();
      const ending = await new GovernedCall({ ...this.#setting, ...step, approvalMs: settings.approvalMs }, call).run();
      this.#keepEffect(ending.effect);
      dialogue.add(this.#stalls.observe(call, ending.message), ending.shown);
      if (ending.refused) {
        for (const later of calls.slice(index + 1)) dialogue.add(notRun(later, "the turn was refused"), []);
        throw ending.refused;
      }
      if (ending.message.plan) void sessionTools.client.update(work.session.id, planUpdate(ending.message.plan));
      if (ending.rehearsalFailed) this.#failedRehearsals++;
      this.#secrets = [...new Set([...this.#secrets, ...ending.secrets])];
    }
    this.#stalls.endStep();
  }

  #keepEffect(effect: CallEnding["effect"]): void {
    if (!effect) return;
    const { session, turnId } = this.#setting.work;
    this.#setting.record.changeEffects((effects) => {
      if (effect.edits.length === 0) effects.addCall(session.id, turnId, effect.title);
      for (const edit of effect.edits) effects.addEdit(session.id, turnId, effect.tool, edit);
    });
  }

  #halted(): boolean {
    return this.#failedRehearsals >= MAX_FAILED_REHEARSALS || this.#setting.hooks.some(({ questioned }) => questioned);
  }

  /** Says whether a feature has sent the model back to work. */
  async #shouldContinue(): Promise<boolean> {
    for (const hook of this.#setting.hooks) {
      const text = await hook.beforeStop?.();
      if (text === undefined) continue;
      this.#setting.dialogue.remind(aside(text));
      return true;
    }
    return false;
  }
}
