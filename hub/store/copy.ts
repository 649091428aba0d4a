import { sql } from "kysely";
import type { Database, Tables } from "./tables.ts";

const BATCH = 500;

/** Copies every row of a SQLite database into empty tables of the same schema, and returns how many there were. */
export async function copyRows(from: Database, to: Database): Promise<number> {
  let copied = 0;
  for (const { name } of await from.introspection.getTables()) {
    if (name === "migrations") continue;
    const table = name as keyof Tables;
    for (let after = 0; ; ) {
      const { rows } = await sql<{ place: number }>`
        SELECT rowid AS place, * FROM ${sql.table(table)} WHERE rowid > ${after} ORDER BY rowid LIMIT ${BATCH}
      `.execute(from);
      const last = rows.at(-1);
      if (!last) break;
      await to
        .insertInto(table)
        .values(rows.map(({ place: _, ...row }) => row))
        .execute();
      copied += rows.length;
      after = last.place;
    }
  }
  return copied;
}
