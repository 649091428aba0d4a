import { existsSync } from "node:fs";
import { HUB_LOG } from "../../protocol/hub/api/installs.ts";
import { UsageError } from "../../system/exit.ts";
import { type InstanceLock, takeInstanceLock } from "../../system/sqlite/lock.ts";
import { copyRows } from "../store/copy.ts";
import { migrate, openPostgres, openSqlite } from "../store/database.ts";
import { readHead } from "../store/queries.ts";
import type { Database } from "../store/tables.ts";
import { appendToLog, OTHER_KEYS, ownsLog } from "../trails/log.ts";
import { latestTrail } from "../trails/stored-trail.ts";
import type { HubFolder } from "./config.ts";
import type { HubKeys } from "./keys.ts";

/** This says where a hub's database is, and where its migrations are. */
export interface Storage {
  readonly folder: HubFolder;
  readonly keys: HubKeys;
  readonly migrations: string;
  readonly databaseUrl?: string | undefined;
}

/** Only one process may serve or move a hub on SQLite. */
export function lockFolder({ lock, dir }: HubFolder): InstanceLock {
  return takeInstanceLock(lock, `A hub is running on the SQLite database in ${dir}. Stop it first.`);
}

async function isEmpty(db: Database): Promise<boolean> {
  return (await db.selectFrom("head").select("id").executeTakeFirst()) === undefined;
}

/** Opens a hub's database, and brings its schema up to date. An empty PostgreSQL takes over a hub that has no installs yet. */
export async function openDatabase(storage: Storage): Promise<Database> {
  const { folder, keys, migrations, databaseUrl } = storage;
  const db = databaseUrl === undefined ? openSqlite(folder.database) : await openPostgres(databaseUrl);
  try {
    await migrate(db, migrations, async (tx) => {
      if (!(await isEmpty(tx))) return;
      if (databaseUrl === undefined) throw new UsageError(`${folder.database} is empty. Restore it from a backup.`);
      await copyFromSqlite(storage, tx, { onlyIfNew: true });
    });
    if (!ownsLog(keys, await latestTrail(db, HUB_LOG))) throw new UsageError(OTHER_KEYS);
    if (databaseUrl !== undefined) await retireSqlite(storage);
    else if ((await readHead(db)).status === "moved")
      throw new UsageError(
        "This hub has moved to PostgreSQL, and its SQLite database is out of date. Give --database-url.",
      );
    return db;
  } catch (error) {
    await db.destroy();
    throw error;
  }
}

/** Copies a stopped hub into an empty PostgreSQL database, all or nothing, and returns the number of rows. */
export async function moveToPostgres(storage: Storage & { readonly databaseUrl: string }): Promise<number> {
  const db = await openPostgres(storage.databaseUrl);
  let rows = 0;
  try {
    await migrate(db, storage.migrations, async (tx) => {
      if (!(await isEmpty(tx)))
        throw new UsageError("That PostgreSQL database already holds a hub. Give an empty one.");
      rows = await copyFromSqlite(storage, tx, { onlyIfNew: false });
    });
  } finally {
    await db.destroy();
  }
  await retireSqlite(storage);
  return rows;
}

async function copyFromSqlite(
  storage: Storage,
  to: Database,
  { onlyIfNew }: { readonly onlyIfNew: boolean },
): Promise<number> {
  const { folder, keys } = storage;
  const lock = lockFolder(folder);
  let from: Database | undefined;
  try {
    from = await openDatabase({ ...storage, databaseUrl: undefined }).catch((error) => {
      if (!onlyIfNew || !(error instanceof UsageError)) throw error;
      throw new UsageError("That PostgreSQL database holds no hub. Check its URL, or restore it from a backup.");
    });
    if (onlyIfNew && (await from.selectFrom("installs").select("id").executeTakeFirst()))
      throw new UsageError(
        "That PostgreSQL database holds no hub. To move this one there, run `garrison hub migrate`.",
      );
    const rows = await copyRows(from, to);
    await appendToLog(to, keys, [{ kind: "hub_database", action: "moved" }], Date.now());
    return rows;
  } finally {
    await from?.destroy();
    lock.release();
  }
}

/** Two copies that both served would each lend the same pools, and sign two logs. */
async function retireSqlite({ folder }: Storage): Promise<void> {
  if (!existsSync(folder.database)) return;
  const db = openSqlite(folder.database);
  try {
    await db.updateTable("head").set({ status: "moved" }).where("status", "<>", "moved").execute();
  } finally {
    await db.destroy();
  }
}
