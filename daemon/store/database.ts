import { existsSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import Sqlite, { type Statement } from "better-sqlite3";
import { Unusable } from "../../protocol/exit.ts";
import { causeOf, errorCode } from "../../protocol/system-error.ts";
import { migrate, readMigrations, schemaVersion } from "./migrate.ts";
import { WriteBehind } from "./write-behind.ts";

const START_WAIT_MS = 2000;
const PATIENCE_MS = 1000;
const RETRY_MS = 25;
const DAMAGED = /^SQLITE_(CORRUPT|NOTADB)/;

/** The database failed. The message is a clause that says how, and then what to do. */
export class StoreUnavailable extends Error {
  override readonly name = "StoreUnavailable";
  readonly busy: boolean;
  readonly damaged: boolean;

  constructor(code: string) {
    super(explain(code));
    this.busy = code.startsWith("SQLITE_BUSY");
    this.damaged = DAMAGED.test(code);
  }
}

function explain(code: string): string {
  if (/^SQLITE_(BUSY|LOCKED)/.test(code)) return "another process has locked the database; close it and try again";
  if (code === "SQLITE_FULL") return "the database's disk is full; free some space";
  if (/^SQLITE_(READONLY|CANTOPEN)/.test(code))
    return "the database cannot be written; check that its folder is not read-only, then run `garrison restart`";
  if (DAMAGED.test(code)) return "the database is damaged; run `garrison repair`, which keeps all that can be read";
  return `the database failed with ${code}; check its disk and permissions, then run \`garrison restart\``;
}

/** The one connection to SQLite. It is synchronous, so it never waits on a lock: that would stall every session. */
export class Store {
  readonly #database: Sqlite.Database;
  readonly #behind: WriteBehind;
  readonly #statements = new Map<string, Statement>();
  readonly #transaction: Sqlite.Transaction<(steps: () => unknown) => unknown>;
  /** Once damage is met, nothing more is written: that could spread it, and status would not see it. */
  #damage: StoreUnavailable | undefined;

  constructor(path: string, migrationsFolder: string) {
    this.#database = open(path, readMigrations(migrationsFolder));
    this.#behind = new WriteBehind(path);
    this.#transaction = this.#database.transaction((steps: () => unknown) => steps());
  }

  get<Row>(sql: string, ...values: unknown[]): Row | undefined {
    return this.#guarded(() => this.#prepare(sql).get(...values) as Row | undefined);
  }

  all<Row>(sql: string, ...values: unknown[]): Row[] {
    return this.#guarded(() => this.#prepare(sql).all(...values) as Row[]);
  }

  run(sql: string, ...values: unknown[]): Sqlite.RunResult {
    if (this.#damage) throw this.#damage;
    if (!this.#database.inTransaction) this.#behind.committed();
    return this.#guarded(() => this.#prepare(sql).run(...values));
  }

  /** All of `steps` or none. */
  atomically<Result>(steps: () => Result): Result {
    if (this.#damage) throw this.#damage;
    this.#behind.committed();
    return this.#guarded(() => this.#transaction.immediate(steps) as Result);
  }

  /** The same, but it outlasts a brief lock by trying again while the daemon gets on with other work. `committed` runs in the same step. */
  async patiently<Result>(steps: () => Result, committed?: () => void): Promise<Result> {
    for (let waited = 0; ; waited += RETRY_MS) {
      try {
        const result = this.atomically(steps);
        committed?.();
        return result;
      } catch (error) {
        if (!(error instanceof StoreUnavailable && error.busy) || waited >= PATIENCE_MS) throw error;
      }
      await sleep(RETRY_MS);
    }
  }

  /** Why a write would fail now, if it would. It changes nothing. */
  writeFailure(): StoreUnavailable | undefined {
    return failureOf(() => this.atomically(() => {}));
  }

  close(): void {
    this.#database.close();
  }

  #guarded<Result>(steps: () => Result): Result {
    try {
      return steps();
    } catch (error) {
      if (!(error instanceof Sqlite.SqliteError)) throw error;
      const failure = new StoreUnavailable(error.code);
      if (failure.damaged) this.#damage = failure;
      throw failure;
    }
  }

  #prepare(sql: string): Statement {
    const statement = this.#statements.get(sql) ?? this.#database.prepare(sql);
    this.#statements.set(sql, statement);
    return statement;
  }
}

/** Runs `steps`, and gives the store's failure as a value, for callers that can go on without it. */
export function failureOf(steps: () => unknown): StoreUnavailable | undefined {
  try {
    steps();
    return undefined;
  } catch (error) {
    if (error instanceof StoreUnavailable) return error;
    throw error;
  }
}

function open(path: string, migrations: readonly string[]): Sqlite.Database {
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
    return database;
  } catch (error) {
    database?.close();
    if (error instanceof Sqlite.SqliteError) throw new Unusable(`Cannot open ${path}: ${explain(error.code)}.`);
    if (errorCode(error)?.startsWith("ERR_") !== false) throw error;
    throw new Unusable(`Cannot create ${path}: ${causeOf(error)}.`);
  }
}

// Read-only, because closing a connection that may write would fold the WAL into the file.
function refuseNewer(path: string, known: number): void {
  const database = new Sqlite(path, { readonly: true, timeout: START_WAIT_MS });
  try {
    const found = schemaVersion(database);
    if (found <= known) return;
    throw new Unusable(
      `${path} was written by a newer Garrison (schema ${found}; this one knows ${known}) and was left untouched. Upgrade Garrison.`,
    );
  } finally {
    database.close();
  }
}
