import { readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { findPaths } from "../../../../protocol/config/paths.ts";
import { CODE, RpcError } from "../../../../protocol/rpc/errors.ts";
import { EXIT } from "../../../../system/exit.ts";
import { defineCommand, JSON_FLAG, type OptionsOf, withAction } from "../../command.ts";
import { withDaemon } from "../../daemon.ts";
import { CommandError } from "../../failure.ts";
import { report, tell } from "../../output.ts";
import { noSuchSession, sessionIdFrom } from "../../sessions.ts";

const command = defineCommand(
  "erase a session's history for good; its spend and the trail stay",
  "session delete 3fa85f64",
)
  .argument("<id>", "the session's id, or the start of it")
  .addOption(JSON_FLAG);

type Options = OptionsOf<typeof command>;

export default withAction(command, run);

async function run(start: string, options: Options): Promise<number> {
  const id = await withDaemon(async (client) => {
    const sessionId = await sessionIdFrom(client, start);
    const { _meta } = await client.call("session/delete", { sessionId }).catch(explainRunning);
    if (!_meta.garrison.erased) throw noSuchSession(start);
    return sessionId;
  });
  const copies = damagedCopies(findPaths(process.env).database);
  for (const copy of copies)
    tell(`Warning: ${copy}, which \`garrison repair\` set aside, may hold its text. Delete that too.`);
  report(options, { id, erased: true, copies }, () => `Erased the session ${id}.`);
  return EXIT.ok;
}

function explainRunning(error: unknown): never {
  if (!(error instanceof RpcError && error.code === CODE.turnRunning)) throw error;
  throw new CommandError("A turn is running in this session. Cancel it or wait for it, and try again.", EXIT.refused);
}

function damagedCopies(database: string): string[] {
  const folder = dirname(database);
  return readdirSync(folder)
    .map((name) => join(folder, name))
    .filter((path) => path.startsWith(`${database}.damaged-`));
}
