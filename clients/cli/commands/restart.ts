import { loadConfig } from "../../../protocol/config.ts";
import { EXIT } from "../../../protocol/exit.ts";
import { findPlaces } from "../../../protocol/home.ts";
import { stopDaemon } from "../../sdk/stop.ts";
import { withDaemon } from "../daemon.ts";
import { type Reporting, report } from "../output.ts";

export async function run(options: Reporting): Promise<number> {
  // A config that the next daemon would refuse must not cost the user the one that works.
  loadConfig(findPlaces(process.env), process.env);
  await stopDaemon();
  const { pid, version } = await withDaemon((client) => client.status());
  report(options, { pid, version }, () => `Garrison ${version} is running (pid ${pid}).`);
  return EXIT.ok;
}
