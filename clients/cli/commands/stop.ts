import { EXIT } from "../../../protocol/exit.ts";
import { stopDaemon } from "../../sdk/stop.ts";
import { type Reporting, report } from "../output.ts";

export async function run(options: Reporting): Promise<number> {
  const pid = await stopDaemon();
  report(options, { stopped: pid !== undefined, pid }, () =>
    pid === undefined ? "No daemon was running." : `Stopped the daemon (pid ${pid}).`,
  );
  return EXIT.ok;
}
