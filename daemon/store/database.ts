import { existsSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import Sqlite, { type Statement } from "better-sqlite3";
import { readMigrations } from "../../system/files/migrations.ts";
import { open } from "./open.ts";
import { StoreUnavailable } from "./unavailable.ts";
import { WriteBehind } from "./write-behind.ts";

const MAX_WAIT_MS = 1000;
const RETRY_MS = 25;

export { StoreUnavailable };

/**
 * This is the one connection to SQLite. It is synchronous, so it never waits on a lock: that would stall every session.
 */
export class Store {
  readonly #path: string;
  readonly #migrations: readonly string[];
  #database!: Sqlite.Database;
  readonly #behind: WriteBehind;
  readonly #statements = new Map<string, Statement>();
  #transaction!: Sqlite.Transaction<(steps: () => unknown) => unknown>;
  /** Once damage is met, nothing more is written: that could spread it, and status would not see it. */
  #damage: StoreUnavailable | undefined;

  constructor(path: string, migrationsFolder: string) {
    this.#path = path;
    this.#migrations = readMigrations(migrationsFolder);
    this.#behind = new WriteBehind(path);
    this.#connect();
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

  /** Commits all of `steps` or none. */
  atomically<Result>(steps: () => Result): Result {
    if (this.#damage) throw this.#damage;
    this.#behind.committed();
    return this.#guarded(() => this.#transaction.immediate(steps) as Result);
  }

  /**
   * Commits as `atomically` does, but outlasts a brief lock by trying again while the daemon gets on with other work.
   * `committed` runs in the same step.
   */
  async withRetry<Result>(steps: () => Result, committed?: () => void): Promise<Result> {
    for (let waited = 0; ; waited += RETRY_MS) {
      try {
        const result = this.atomically(steps);
        committed?.();
        return result;
      } catch (error) {
        if (!(error instanceof StoreUnavailable && error.busy) || waited >= MAX_WAIT_MS) throw error;
      }
      await sleep(RETRY_MS);
    }
  }

  /** Commits `steps`, and waits until that would survive a power cut. It returns false if either fails. */
  async durably(steps: () => void, committed?: () => void): Promise<boolean> {
    try {
      await this.withRetry(steps, committed);
    } catch (error) {
      if (error instanceof StoreUnavailable) return false;
      throw error;
    }
    return this.#behind.sync().then(
      () => true,
      () => false,
    );
  }

  /** Returns why a write would fail now, if it would. It changes nothing. */
  writeFailure(): StoreUnavailable | undefined {
    return failureOf(() => this.atomically(() => {}));
  }

  /**
   * If the file was deleted, writes it back from the open copy, which would go with this process. It returns true if it
   * did.
   */
  restoreIfDeleted(): boolean {
    if (existsSync(this.#path)) return false;
    const draft = `${this.#path}.restoring`;
    writeFileSync(draft, "", { mode: 0o600 });
    this.#database.prepare("VACUUM INTO ?").run(draft);
    this.#database.close();
    for (const part of ["-wal", "-shm"]) rmSync(this.#path + part, { force: true });
    renameSync(draft, this.#path);
    this.#connect();
    return true;
  }

  /** Writes the file afresh, since SQLite leaves deleted text in free pages and between cells. It stalls the daemon. */
  vacuum(): void {
    if (this.#damage) throw this.#damage;
    this.#guarded(() => this.#database.exec("VACUUM"));
  }

  /** Moves the write-ahead log into the file, and empties it. It throws if another process is reading. */
  emptyLog(): void {
    const busy = this.#guarded(() => this.#database.pragma("wal_checkpoint(TRUNCATE)", { simple: true }));
    if (busy) throw new StoreUnavailable("SQLITE_BUSY");
  }

  close(): void {
    this.#database.close();
  }

  #connect(): void {
    this.#database = open(this.#path, this.#migrations);
    this.#transaction = this.#database.transaction((steps: () => unknown) => steps());
    this.#statements.clear();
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
