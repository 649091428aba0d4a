import type { HubFailure } from "../../protocol/methods/hub.ts";
import { messageOf } from "../../system/errors.ts";
import { EXIT, UsageError } from "../../system/exit.ts";
import { type OutputOptions, report, tell } from "./output.ts";

/** A CommandError ends a command with a message and an exit code. */
export class CommandError extends Error {
  readonly exitCode: number;

  constructor(message: string, exitCode: number) {
    super(message);
    this.exitCode = exitCode;
  }
}

/** Returns the result of a call to the hub, or ends the command if that was refused or went unanswered. */
export function unlessHubFailed<Result extends { readonly outcome: string }>(
  result: Result,
): Exclude<Result, HubFailure> {
  if (!("reason" in result)) return result as Exclude<Result, HubFailure>;
  throw new CommandError(String(result.reason), result.outcome === "refused" ? EXIT.refused : EXIT.malfunction);
}

/** Says what went wrong, also as JSON if that was asked for, and gives the exit code. */
export function reportFailure(error: unknown, options: OutputOptions): number {
  const message = messageOf(error);
  const exitCode =
    error instanceof CommandError ? error.exitCode : error instanceof UsageError ? EXIT.unusable : EXIT.malfunction;
  tell(`garrison: ${message}`);
  if (options.json) report(options, { error: message, exitCode }, () => "");
  return exitCode;
}
