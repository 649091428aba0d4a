import { existsSync, writeFileSync } from "node:fs";
import Sqlite from "better-sqlite3";
import { causeOf, errorCode } from "../../system/errors.ts";
import { UsageError } from "../../system/exit.ts";
import { migrate, schemaVersion } from "./migrate.ts";
import { explain } from "./unavailable.ts";

const START_WAIT_MS = 2000;

/** Creates the file if need be, and migrates it. It throws `UsageError`. */
export function open(path: string, migrations: readonly string[]): Sqlite.Database {
  let database: Sqlite.Database | undefined;
  try {
    // SQLite gives its WAL and index files the mode of this one.
    if (!existsSync(path)) writeFileSync(path, "", { mode: 0o600 });
    refuseNewer(path, migrations.length);
    database = new Sqlite(path, { timeout: START_WAIT_MS });
    database.pragma("journal_mode = WAL");
    // A commit survives a killed process without a sync. A power cut may lose the last few; the trail syncs its own.
    database.pragma("synchronous = NORMAL");
    migrate(database, migrations);
    database.pragma("busy_timeout = 0");
    // The default of 16 MB fills with turns that are never read again, and the system caches the file anyway.
    database.pragma("cache_size = -2000");
    return database;
  } catch (error) {
    database?.close();
    if (error instanceof Sqlite.SqliteError) throw new UsageError(`Cannot open ${path}: ${explain(error.code)}.`);
    if (errorCode(error)?.startsWith("ERR_") !== false) throw error;
    throw new UsageError(`Cannot create ${path}: ${causeOf(error)}.`);
  }
}

// The file is opened read-only, because closing a connection that may write would fold the WAL into the file.
function refuseNewer(path: string, known: number): void {
  const database = new Sqlite(path, { readonly: true, timeout: START_WAIT_MS });
  try {
    const found = schemaVersion(database);
    if (found <= known) return;
    throw new UsageError(
      `${path} was written by a newer Garrison (schema ${found}; this one knows ${known}) and was left untouched. Upgrade Garrison.`,
    );
  } catch (error) {
    // A first start was killed while it turned WAL on. Only a writer can undo that, and there is no schema yet.
    if (errorCode(error) !== "SQLITE_READONLY_ROLLBACK") throw error;
  } finally {
    database.close();
  }
}
