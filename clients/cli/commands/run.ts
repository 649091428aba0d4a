import { existsSync } from "node:fs";
import { isatty } from "node:tty";
import { messageOf } from "../../../system/errors.ts";
import { EXIT } from "../../../system/exit.ts";
import { defineCommand, type OptionsOf, withAction } from "../command.ts";
import { withDaemon } from "../daemon.ts";
import { CommandError } from "../failure.ts";
import { tell } from "../output.ts";
import { runInForeground } from "../run/foreground.ts";
import { forwardConnections } from "../run/forward.ts";
import { DaemonLink } from "../run/link.ts";
import { programOnPath } from "../run/program.ts";
import { describeTotals } from "../run/summary.ts";

/** A shell gives these codes for a file that it cannot run, and for a program that it cannot find. */
const NOT_RUNNABLE = 126;
const NOT_FOUND = 127;

const command = defineCommand("run another coding agent in the sandbox, under the policy", "run -- claude")
  .argument("<program>", "claude, codex, gemini, opencode, or any other")
  .argument("[args...]", "its arguments; put -- before the program")
  .option("--provider <name>", "the only provider that the run may use");

type Options = OptionsOf<typeof command>;

export default withAction(command, run);

/** All that Garrison says goes to stderr, since stdout is the program's. */
async function run(name: string, args: string[], { provider }: Options): Promise<number> {
  const program = programOnPath(name, process.env);
  if (!program && name.includes("/") && existsSync(name))
    throw new CommandError(`${name} is not an executable file. Check the path, or use chmod +x.`, NOT_RUNNABLE);
  if (!program) throw new CommandError(`${name} is no program that can be run. Install it, or check PATH.`, NOT_FOUND);
  const wish = { program, args, provider, cwd: process.cwd(), pid: process.pid, interactive: isatty(0) && isatty(1) };
  return withDaemon(async (client) => {
    const start = await client.call("_garrison/run/start", wish);
    for (const warning of start.warnings) tell(`garrison: ${warning}`);
    const link = new DaemonLink(client, start.id);
    const forwarding = forwardConnections(start, link);
    try {
      const { exitCode, notes } = await runInForeground(start.plan, forwarding.onConnection, link.halted);
      for (const note of notes) tell(`garrison: ${note}`);
      await link.end(exitCode).then(
        (totals) => tell(describeTotals(totals)),
        (error: unknown) => tell(`garrison: The run's end is not sealed yet. ${messageOf(error)}`),
      );
      if (link.halted.aborted) throw new CommandError(`The run was ended. ${link.halted.reason}`, EXIT.refused);
      return exitCode;
    } finally {
      forwarding.close();
      link.close();
    }
  });
}
