import { existsSync, rmSync } from "node:fs";
import type { Paths } from "../../protocol/config/paths.ts";
import { causeOf } from "../../system/errors.ts";
import { UsageError } from "../../system/exit.ts";
import { type Salvage, salvage } from "../store/salvage.ts";
import { takeDaemonLock } from "./lock.ts";

/** Repairs the database while no daemon can start. It returns nothing if it is sound. */
export function repairDatabase(paths: Paths, migrations: string): Salvage | undefined {
  if (!existsSync(paths.database)) return undefined;
  const lock = takeDaemonLock(paths);
  try {
    const salvaged = salvage(paths.database, migrations);
    if (salvaged) rmSync(paths.failedStart, { force: true });
    return salvaged;
  } catch (error) {
    throw error instanceof UsageError ? error : new UsageError(`Cannot repair ${paths.database}: ${causeOf(error)}.`);
  } finally {
    lock.release();
  }
}
