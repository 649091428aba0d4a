import Sqlite from "better-sqlite3";
import { Kysely, PostgresAdapter, PostgresDialect, SqliteDialect, sql } from "kysely";
import pg from "pg";
import { causeOf, errorCode, messageOf } from "../../system/errors.ts";
import { UsageError } from "../../system/exit.ts";
import { readMigrations } from "../../system/files/migrations.ts";
import type { Database, Tables } from "./tables.ts";

/** A hub process that hangs inside a transaction must not hold its locks against the others for long. */
const POSTGRES_LIMITS = { max: 10, connectionTimeoutMillis: 10_000, idle_in_transaction_session_timeout: 30_000 };
/** This is an arbitrary number, which names the advisory lock that is held while the schema changes. */
const SCHEMA_LOCK = 0x6761_7272;

export function openSqlite(path: string): Database {
  try {
    const database = new Sqlite(path, { fileMustExist: true });
    database.pragma("journal_mode = WAL");
    // An install forgets nothing, but it counts what was acknowledged as shipped.
    database.pragma("synchronous = FULL");
    return new Kysely<Tables>({ dialect: new SqliteDialect({ database }) });
  } catch (error) {
    throw new UsageError(`Cannot open ${path}: ${causeOf(error)}. Restore it from a backup, or give --database-url.`);
  }
}

export async function openPostgres(connectionString: string): Promise<Database> {
  // The URL is never repeated, since it may hold a password.
  if (!/^postgres(ql)?:\/\//.test(connectionString))
    throw new UsageError("The database's URL must look like postgres://user@host:5432/database.");
  const types = new pg.TypeOverrides();
  for (const type of [pg.types.builtins.INT8, pg.types.builtins.NUMERIC]) types.setTypeParser(type, Number);
  const pool = new pg.Pool({ connectionString, types, ...POSTGRES_LIMITS });
  // A lost connection fails the query that uses it, and the pool opens another.
  pool.on("error", () => {}).on("connect", (client) => client.on("error", () => {}));
  try {
    await pool.query("SELECT 1");
  } catch (error) {
    await pool.end();
    throw new UsageError(`Cannot reach PostgreSQL: ${messageOf(error) || errorCode(error)}. Check the database's URL.`);
  }
  return new Kysely<Tables>({ dialect: new PostgresDialect({ pool }) });
}

/** Brings the schema up to date, then runs `then` in the same transaction. Only one hub process does so at a time. */
export function migrate(db: Database, folder: string, then?: (tx: Database) => Promise<void>): Promise<void> {
  const migrations = readMigrations(folder);
  return db.transaction().execute(async (tx) => {
    if (db.getExecutor().adapter instanceof PostgresAdapter)
      await sql`SELECT pg_advisory_xact_lock(${sql.lit(SCHEMA_LOCK)})`.execute(tx);
    await sql`CREATE TABLE IF NOT EXISTS migrations (number INTEGER PRIMARY KEY)`.execute(tx);
    const { rows: applied } = await sql`SELECT number FROM migrations`.execute(tx);
    if (applied.length > migrations.length)
      throw new UsageError("A newer Garrison has used this hub's database. Upgrade Garrison here too.");
    for (const [index, text] of migrations.entries()) {
      if (index < applied.length) continue;
      for (const statement of text.split(/;\r?\n/).filter((each) => each.trim())) await sql.raw(statement).execute(tx);
      await sql`INSERT INTO migrations (number) VALUES (${index + 1})`.execute(tx);
    }
    await then?.(tx);
  });
}

/** Writes a consistent copy of a SQLite database that may be in use. The copy knows that it is a backup. */
export function backUpSqlite(path: string, copyPath: string): void {
  const source = new Sqlite(path, { fileMustExist: true });
  try {
    source.prepare("VACUUM INTO ?").run(copyPath);
  } finally {
    source.close();
  }
  new Sqlite(copyPath).exec("UPDATE head SET status = 'backup'").close();
}
