import type { Config } from "../../protocol/config.ts";
import type { StopReason } from "../../protocol/rpc/session.ts";
import type { Admission } from "../admission/admission.ts";
import type { SessionWork } from "../admission/gate.ts";
import { GovernedCall } from "../admission/governed-tool.ts";
import type { Workbench } from "../admission/workbench.ts";
import type { Log } from "../conversation/log.ts";
import type { ToolCall } from "../conversation/message.ts";
import type { Tool } from "../conversation/tool.ts";
import type { Dialogue } from "./dialogue.ts";
import { notRun, planUpdate } from "./history.ts";
import type { SessionRecord } from "./record.ts";
import { systemPrompt } from "./system-prompt.ts";

export interface LoopSetting {
  readonly admission: Admission;
  readonly settings: Config["turns"];
  readonly log: Log;
  readonly bench: Workbench;
  readonly record: SessionRecord;
  readonly dialogue: Dialogue;
  readonly work: SessionWork;
  readonly signal: AbortSignal;
}

/** Calls the model, runs its calls, and repeats until it has nothing more to run. */
export async function runLoop(setting: LoopSetting): Promise<StopReason> {
  const { admission, bench, dialogue, settings, work, signal } = setting;
  let secrets = work.secrets ?? [];
  for (let step = 0; step < settings.maxSteps; step++) {
    // Before the catalogue, which may start servers.
    await admission.admit({ ...work, secrets }, signal);
    const tools = await bench.catalogue(work, signal);
    const system = systemPrompt(await bench.instructions(signal));
    const { stop, calls = [] } = await dialogue.answer(system, tools, secrets);
    if (calls.length === 0) return signal.aborted ? "cancelled" : stop;

    if (stop === "end_turn") secrets = await runCalls(setting, tools, calls);
    else for (const call of calls) dialogue.add(notRun(call, "the answer was cut off; make smaller calls"));
    if (signal.aborted) return "cancelled";
    if (stop === "refusal") return stop;
  }
  bench.client.notice(work.session.id, {
    severity: "warning",
    text: `The turn stopped at its limit of ${settings.maxSteps} steps (max_steps).`,
  });
  return "max_turn_requests";
}

/** One at a time, and every call gets a result. Gives the families of the secrets in those results. */
async function runCalls(setting: LoopSetting, tools: readonly Tool[], calls: readonly ToolCall[]): Promise<string[]> {
  const { bench, dialogue, record, settings, work, signal } = setting;
  const secrets = new Set<string>();
  let started = 0;
  try {
    for (const call of calls) {
      // Unless the call and every result before it are stored, a resumed turn could not tell what may have run.
      await record.catchUp();
      if (signal.aborted) break;
      started++;
      const ending = await new GovernedCall({ ...setting, tools, approvalMs: settings.approvalMs }, call).run();
      const { plan } = ending.result;
      dialogue.add({ ...ending.message, plan });
      if (ending.refused) throw ending.refused;
      if (plan) void bench.client.update(work.session.id, planUpdate(plan));
      for (const family of ending.secrets) secrets.add(family);
    }
    return [...secrets];
  } finally {
    // After a bug in the middle of a call, the record's own mending says that its outcome is unknown.
    const last = dialogue.last;
    const answered = started === 0 || (last?.role === "tool" && last.callId === calls[started - 1]?.id);
    if (answered) for (const call of calls.slice(started)) dialogue.add(notRun(call, "the turn ended first"));
  }
}
