import { createRequire } from "node:module";
import Sqlite from "better-sqlite3";
import { messageOf } from "../errors.ts";
import { UsageError } from "../exit.ts";
import { shellWord } from "../text.ts";

/** Loads SQLite's native module, which fits only the major version of Node that it was installed under. */
export function checkSqlite(): void {
  try {
    new Sqlite(":memory:").close();
  } catch (error) {
    const cause = /NODE_MODULE_VERSION|did not self-register/.test(messageOf(error))
      ? `was built for another version of Node than this one, ${process.version}`
      : `is missing, or does not load under Node ${process.version}`;
    // npm rebuilds a module from the folder whose node_modules holds it, which may be above Garrison's own.
    const entry = createRequire(import.meta.url).resolve("better-sqlite3");
    const folder = shellWord(entry.slice(0, entry.lastIndexOf("/node_modules/")));
    throw new UsageError(
      `Garrison's SQLite module ${cause}. Run \`cd ${folder} && npm rebuild better-sqlite3\`, and then \`garrison restart\`.`,
      { cause: error },
    );
  }
}
