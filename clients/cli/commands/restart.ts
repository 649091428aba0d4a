import { loadConfig } from "../../../protocol/config/load.ts";
import { findPaths } from "../../../protocol/config/paths.ts";
import { EXIT } from "../../../system/exit.ts";
import { markRestart } from "../../sdk/reconnect/restart-mark.ts";
import { stopDaemon } from "../../sdk/stop.ts";
import { defineCommand, JSON_FLAG, type OptionsOf, withAction } from "../command.ts";
import { withDaemon } from "../daemon.ts";
import { report } from "../output.ts";
import { loadDaemon } from "./serve.ts";

const command = defineCommand(
  "start the daemon again, with the config and environment as they are now",
  "restart",
).addOption(JSON_FLAG);

type Options = OptionsOf<typeof command>;

export default withAction(command, run);

async function run(options: Options): Promise<number> {
  // A config or a Node that the next daemon would fail on must not cost the user the one that works.
  loadConfig(findPaths(process.env), process.env);
  (await loadDaemon()).checkSqlite();
  markRestart(process.env);
  await stopDaemon();
  const { pid, version } = await withDaemon((client) => client.status());
  report(options, { pid, version }, () => `Garrison ${version} is running (pid ${pid}).`);
  return EXIT.ok;
}
