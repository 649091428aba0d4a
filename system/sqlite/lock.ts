import { existsSync, statSync, writeFileSync } from "node:fs";
import Sqlite from "better-sqlite3";
import { causeOf, errorCode } from "../errors.ts";
import { UsageError } from "../exit.ts";
import { checkSqlite } from "./native.ts";

/** This wait is long enough for the loser of a simultaneous start to let go, so that both do not give up. */
const WAIT_MS = 200;

export interface InstanceLock {
  /** Returns false once the file was deleted or replaced, when another process could take a lock of its own. */
  held(): boolean;
  release(): void;
}

/**
 * Takes the lock as an exclusive SQLite transaction, which the kernel ends with the process however that ends. If
 * another process has it, this throws `UsageError` with the message `whenHeld`.
 */
export function takeInstanceLock(path: string, whenHeld: string): InstanceLock {
  checkSqlite();
  let database: Sqlite.Database | undefined;
  try {
    // Never open the file through fs once it exists: closing any descriptor drops the process's locks on it.
    if (!existsSync(path)) writeFileSync(path, "", { mode: 0o600, flag: "a" });
    database = new Sqlite(path, { timeout: WAIT_MS });
    database.pragma("journal_mode = MEMORY");
    database.exec("BEGIN EXCLUSIVE");
  } catch (error) {
    database?.close();
    if (errorCode(error) === "SQLITE_BUSY") throw new UsageError(whenHeld);
    if (errorCode(error)?.startsWith("ERR_") !== false) throw error;
    throw new UsageError(`Cannot lock ${path}: ${causeOf(error)}. Check that its folder can be written.`);
  }
  const inode = statSync(path).ino;
  const locked = database;
  return {
    held: () => existsSync(path) && statSync(path, { throwIfNoEntry: false })?.ino === inode,
    release: () => void locked.close(),
  };
}
