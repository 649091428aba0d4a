import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { repairDatabase, serve } from "../../../daemon/main.ts";
import { EXIT } from "../../../protocol/exit.ts";
import { findPlaces } from "../../../protocol/home.ts";
import { stopDaemon } from "../../sdk/stop.ts";
import { type Reporting, report } from "../output.ts";

export function run(): Promise<number> {
  return serve(migrations());
}

/** `garrison repair` is here because it too runs the daemon's code in this process: no daemon may be able to start. */
export async function repair(options: Reporting): Promise<number> {
  await stopDaemon();
  const places = findPlaces(process.env);
  const salvaged = repairDatabase(places, migrations());
  report(options, { repaired: salvaged !== undefined, ...salvaged }, () => {
    if (!existsSync(places.database))
      return `There is no database at ${places.database}. The next start makes one, with no policy.`;
    if (!salvaged) return "The database is sound, and was left alone.";
    const { setAside, incomplete } = salvaged;
    return [
      `The database was rebuilt, and the damaged one is kept as ${setAside}.`,
      incomplete.length > 0 ? `Rows may be missing from: ${incomplete.join(", ")}.` : "Every row was read.",
      ...(incomplete.includes("policies") ? ["Install the policy again with `garrison policy install FILE`."] : []),
    ].join("\n");
  });
  return EXIT.ok;
}

function migrations(): string {
  // The build puts every file directly in dist/, beside migrations/.
  return fileURLToPath(new URL("../migrations", import.meta.url));
}
