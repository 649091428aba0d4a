import { resolve } from "node:path";
import { environmentFor } from "../../../protocol/config/environment.ts";
import { EXIT } from "../../../system/exit.ts";
import { resolveLinks } from "../../../system/paths.ts";
import { openStream } from "../../sdk/reconnect/index.ts";
import { defineCommand, type OptionsOf, withAction } from "../command.ts";
import { withDaemon } from "../daemon.ts";
import { CommandError } from "../failure.ts";
import { tell } from "../output.ts";

const command = defineCommand("relay an ACP client's stdio to the daemon, starting it if needed", "acp")
  .option("--socket <path>", "relay to the daemon on this socket")
  .option("--config <file>", "warn if the daemon runs with another config file");

type Options = OptionsOf<typeof command>;

export default withAction(command, run);

/**
 * Shares this environment with the daemon, and then only passes messages on, so stdout carries nothing but the daemon's
 * JSON-RPC.
 */
async function run({ socket: path, config }: Options): Promise<number> {
  // The flags come from an editor's settings, which a repository can supply, so they never reach the daemon.
  await withDaemon(
    async (client) => {
      if (config === undefined) return;
      const used = (await client.status()).config.path;
      if (resolveLinks(used) !== resolveLinks(resolve(config))) {
        tell(`garrison: the daemon uses ${used}, not ${config}. --config never reconfigures it; set GARRISON_HOME.`);
      }
    },
    { socket: path },
  );
  const socket = await openStream({ socket: path, reconnect: "restarts" });
  socket.write(
    `${JSON.stringify({ jsonrpc: "2.0", method: "_garrison/environment", params: { env: environmentFor(path, process.env) } })}\n`,
  );
  let readerLeft = false;
  process.stdout.once("error", () => {
    readerLeft = true;
    socket.destroy();
  });
  process.stdin.pipe(socket).pipe(process.stdout, { end: false });
  await new Promise((done) => socket.once("end", done).once("close", done).on("error", done));

  const finished = process.stdin.readableEnded || readerLeft;
  process.stdin.destroy();
  socket.destroy();
  if (!finished) throw new CommandError("The daemon closed the connection.", EXIT.malfunction);
  return EXIT.ok;
}
