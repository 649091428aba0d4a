import { randomUUID } from "node:crypto";
import type { PromptResult, StopReason } from "../../../protocol/methods/session.ts";
import type { SlashCommand } from "../../../protocol/methods/slash-command.ts";
import type { AvailableCommand } from "../../../protocol/methods/update.ts";
import { abortable } from "../../../system/abort.ts";
import { NO_COST } from "../../conversation/usage.ts";
import { deltaUpdate } from "../history.ts";
import type { Command, CommandAnswer, CommandSetting } from "./command.ts";
import { clear, compact } from "./context.ts";
import { diff, undo } from "./edits.ts";
import { cost, help, mode, model } from "./settings.ts";

export const COMMANDS: readonly Command[] = [help, model, mode, cost, diff, undo, compact, clear];

/** These are offered only while a turn is interrupted. */
export const RESUME: AvailableCommand = { name: "resume", description: "Continue the turn that was interrupted" };
export const ABANDON: AvailableCommand = { name: "abandon", description: "Give up the turn that was interrupted" };

/** Runs a command, and shows its answer. Neither is ever shown to the model. */
export async function runCommand(
  setting: CommandSetting,
  command: Command,
  { name, argument }: SlashCommand,
): Promise<PromptResult> {
  const { session, record, sessionTools, signal } = setting;
  const result = (stopReason: StopReason, turn?: CommandAnswer["turn"]): PromptResult => {
    const { input, output, estimated } = (turn?.cost ?? NO_COST).usage;
    const usage = { inputTokens: input, outputTokens: output, estimated };
    return { stopReason, _meta: { garrison: { turnId: turn?.id ?? randomUUID(), command: name, usage } } };
  };
  try {
    await record.owed.catchUp();
    const typed = `/${name} ${argument}`.trim();
    record.remark({ update: { sessionUpdate: "user_message_chunk", content: { type: "text", text: typed } } });
    const {
      text,
      turn,
      updates = [],
    }: CommandAnswer = argument && !command.input
      ? { text: `Nothing was done, because /${name} takes nothing after it. To ask the model, leave out the slash.` }
      : await command.run(setting, argument);
    const shown = [...updates, deltaUpdate({ type: "text", text })];
    for (const update of shown) record.remark({ update });
    for (const update of shown) await abortable(sessionTools.client.update(session.id, update), signal);
    return result("end_turn", turn);
  } catch (error) {
    if (signal.aborted) return result("cancelled");
    throw error;
  }
}
