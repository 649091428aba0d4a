import type { Database } from "better-sqlite3";

export function schemaVersion(database: Database): number {
  return database.pragma("user_version", { simple: true }) as number;
}

/** Each migration commits together with its number, so a crash leaves a whole version. */
export function migrate(database: Database, migrations: readonly string[]): void {
  const from = schemaVersion(database);
  for (const [offset, sql] of migrations.slice(from).entries()) {
    const apply = database.transaction(() => {
      database.exec(sql);
      database.pragma(`user_version = ${from + offset + 1}`);
    });
    apply.immediate();
  }
}
