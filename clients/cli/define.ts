import { type Command, Option } from "commander";
import { reportFailure } from "./failure.ts";

/** Takes the command's arguments, then its options, and gives the exit code. */
type Run = (...inputs: never[]) => Promise<number>;

export interface Definition {
  /** The name and the arguments, such as `install <file>`. */
  readonly usage: string;
  readonly summary: string;
  /** What follows `garrison`. */
  readonly example: string;
  readonly options?: Readonly<Record<string, string>>;
  /** Options by their long names. One that repeats arrives as a list. */
  readonly required?: readonly string[];
  readonly repeatable?: readonly string[];
  /** False for a command that reports nothing, and so takes no `--json`. */
  readonly reports?: false;
  /** Commands load lazily, so that each pays only for what it uses. */
  readonly load: () => Promise<{ run: Run }>;
}

export function define(parent: Command, definition: Definition): Command {
  const command = parent.command(definition.usage).description(definition.summary);
  for (const [flags, help] of Object.entries(definition.options ?? {})) {
    const option = new Option(flags, help);
    option.makeOptionMandatory(definition.required?.includes(option.name()) ?? false);
    if (definition.repeatable?.includes(option.name()))
      option.argParser((value, earlier: string[] = []) => [...earlier, value]);
    command.addOption(option);
  }
  if (definition.reports !== false) command.option("--json", "print JSON");
  return withExample(command, definition.example).action(async (...inputs: unknown[]) => {
    try {
      process.exitCode = await (await definition.load()).run(...(inputs as never[]));
    } catch (error) {
      process.exitCode = reportFailure(error, command.opts());
    }
  });
}

export function withExample(command: Command, example: string): Command {
  return command.addHelpText("after", `\nExample:\n  garrison ${example}`);
}
