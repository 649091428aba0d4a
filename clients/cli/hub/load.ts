import { fileURLToPath } from "node:url";
import { Option } from "@commander-js/extra-typings";

export const DIR_FLAG = new Option("--dir <folder>", "the hub's folder").makeOptionMandatory();

/** A URL that holds a password is better given by the variable, which other users of the machine cannot see. */
export const DATABASE_FLAG = new Option("--database-url <url>", "a PostgreSQL database, in place of SQLite").env(
  "GARRISON_HUB_DATABASE_URL",
);

/** Loads the hub's code only when it is to run, so that a laptop never does. */
export function loadHub(): Promise<typeof import("../../../hub/main.ts")> {
  return import("../../../hub/main.ts");
}

/** Adds the place of the hub's migrations to a command's options. */
export function withMigrations<Options extends object>(options: Options): Options & { migrations: string } {
  // The build puts every file directly in dist/, beside migrations/.
  return { ...options, migrations: fileURLToPath(new URL("../migrations/hub", import.meta.url)) };
}

/** Adds the places of all the files that a running hub needs. */
export function withHubFiles<Options extends object>(
  options: Options,
): Options & { migrations: string; consoleFolder: string } {
  return { ...withMigrations(options), consoleFolder: fileURLToPath(new URL("console", import.meta.url)) };
}
