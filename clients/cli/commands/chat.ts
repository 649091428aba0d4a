import { text } from "node:stream/consumers";
import { EXIT, UsageError } from "../../../system/exit.ts";

import { chatOnce } from "../chat/scripted.ts";
import type { SessionOptions } from "../chat/session.ts";
import { defineCommand, JSON_FLAG, type OptionsOf, withAction } from "../command.ts";
import { withDaemon } from "../daemon.ts";
import { report } from "../output.ts";
import { table } from "../table.ts";

const command = defineCommand(
  "take turns with the coding agent, in the current folder",
  'chat -m "Why does the build fail?"',
)
  .argument("[text]", "the first prompt; outside a terminal, the same as -m")
  .option("-m, --message <text>", "take one turn and exit, refusing every call that would ask; - reads stdin")
  .option("-c, --continue", "go on with the latest session in this folder")
  .option("--session <id>", "go on with this session; the start of its id is enough")
  .option("--provider <name>", "use this provider from the config")
  .option("--model <name>", "use this model, where the policy approves it")
  .option("--directive <file>", "bind the session to the commitments in this JSON or TOML file")
  .option("--routes <which>", "local: switch the routes off, where the policy lets it")
  .option("--list", "list this folder's sessions")
  .option("--resume", "continue the session's interrupted turn")
  .option("--abandon", "give up the session's interrupted turn")
  .addOption(JSON_FLAG);

type Options = OptionsOf<typeof command, keyof SessionOptions>;

export default withAction(command, run);

async function run(first: string | undefined, options: Options): Promise<number> {
  const { resume, abandon } = options;
  if (options.list) return list(options);
  if (first !== undefined && options.message !== undefined)
    throw new UsageError("Give one message, in quotes: either with -m or without it.");
  const message = options.message ?? first;
  if (resume && message !== undefined)
    throw new UsageError("--resume continues the interrupted turn, so it takes no message.");
  if (options.message === undefined && process.stdin.isTTY && process.stdout.isTTY && !options.json) {
    // This module is loaded late, since a script needs neither Markdown nor the editor.
    const { chatInteractively } = await import("../chat/interactive.ts");
    return chatInteractively(first?.trim(), options);
  }

  const piped = message === "-" || (message === undefined && !resume && !abandon && !process.stdin.isTTY);
  const prompt = (piped ? await text(process.stdin) : (message ?? "")).trim();
  if (prompt === "" && !resume && !abandon)
    throw new UsageError("There is no message. Give one with -m, or run `garrison chat` in a terminal.");
  return chatOnce(prompt, options);
}

async function list(options: Options): Promise<number> {
  const listed = await withDaemon((client) => client.call("session/list", { cwd: process.cwd() }));
  const rows = listed.sessions.flatMap(({ sessionId, updatedAt, title }) =>
    title === null ? [] : [[sessionId, updatedAt.slice(0, 16), title]],
  );
  report(options, listed, () =>
    rows.length > 0
      ? table([["Session", "Last used (UTC)", "Title"], ...rows], 3)
      : "There is no session in this folder.",
  );
  return EXIT.ok;
}
