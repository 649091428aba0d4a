import type { AvailableCommand, SessionUpdate } from "../../../protocol/methods/update.ts";
import type { SessionTools } from "../../admission/tool/session-tools.ts";
import type { Session } from "../../conversation/session.ts";
import type { Cost } from "../../conversation/usage.ts";
import type { Choices } from "../choices.ts";
import type { SessionRecord } from "../record.ts";
import type { TurnDependencies } from "../turn.ts";

export interface CommandSetting {
  readonly deps: TurnDependencies;
  readonly session: Session;
  readonly record: SessionRecord;
  readonly sessionTools: SessionTools;
  readonly choices: Choices;
  /** These are all the commands that the session offers now. */
  readonly available: readonly AvailableCommand[];
  readonly signal: AbortSignal;
  /** Changes the mode or the model, and tells the client. */
  choose(what: "mode" | "model", value: string): Promise<void>;
  /** Tells the client how full the context is, and what the session has cost. */
  reportUsage(): Promise<void>;
}

export interface CommandAnswer {
  /** This is Markdown, for the user alone. */
  readonly text: string;
  /** The client is sent these before the text, and again when it loads the session. */
  readonly updates?: readonly SessionUpdate[];
  /** This is set by a command that called the model. */
  readonly turn?: { readonly id: string; readonly cost: Cost };
}

/** The daemon answers such a command by itself. Only one with an `input` takes an argument. */
export interface Command extends AvailableCommand {
  run(setting: CommandSetting, argument: string): CommandAnswer | Promise<CommandAnswer>;
}

/** Marks a text as code, so that no name or path is read as Markdown. */
export function code(text: string): string {
  const line = text.replace(/\p{Cc}/gu, " ");
  const ticks = ticksAround(line, 1);
  return ticks.length > 1 ? `${ticks} ${line} ${ticks}` : ticks + line + ticks;
}

/** Returns a run of backticks that is longer than any in `text`. */
export function ticksAround(text: string, least: number): string {
  return "`".repeat((text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length + 1), least));
}

export function bullets(lines: readonly string[]): string {
  return lines.map((line) => `- ${line}`).join("\n");
}
