import { type Expression, type RawBuilder, type SelectQueryBuilder, type SqlBool, sql } from "kysely";
import type { Database, Tables } from "./tables.ts";

export interface Paging {
  readonly limit: number;
  readonly offset: number;
}

/** Returns one page of a query's rows, and how many it has in all. */
export async function pageOf<Schema, From extends keyof Schema, Row>(
  db: Database,
  query: SelectQueryBuilder<Schema, From, Row>,
  { limit, offset }: Paging,
): Promise<{ rows: Row[]; total: number }> {
  const rows = (await query.limit(limit).offset(offset).execute()) as Row[];
  if (rows.length < limit && (rows.length > 0 || offset === 0)) return { rows, total: offset + rows.length };
  const counted = await sql<{
    total: number;
  }>`SELECT count(*) AS total FROM ${query.clearOrderBy()} AS matching`.execute(db);
  return { rows, total: counted.rows[0]?.total ?? 0 };
}

/** Says whether any of the columns holds the text, in any case. The text's own `%` and `_` are no wildcards. */
export function contains(columns: readonly string[], text: string): Expression<SqlBool> {
  const pattern = `%${text.trim().replace(/[%_!]/g, "!$&")}%`;
  const tests = columns.map((column) => sql`lower(${sql.ref(column)}) LIKE lower(${pattern}) ESCAPE '!'`);
  return sql<SqlBool>`(${sql.join(tests, sql` OR `)})`;
}

export function sumOf(column: string): RawBuilder<number> {
  return sql<number>`coalesce(sum(${sql.ref(column)}), 0)`;
}

export function readHead(db: Database): Promise<Tables["head"]> {
  return db.selectFrom("head").selectAll().executeTakeFirstOrThrow();
}

/** Formats a stored time for the API. */
export function iso<Time extends number | null>(time: Time): Time extends number ? string : null {
  return (time === null ? null : new Date(time).toISOString()) as Time extends number ? string : null;
}

export function dayAt(time: number): string {
  return iso(time).slice(0, 10);
}

/** Returns a value from elsewhere as text that both databases store and index, or as empty if it is no text. */
export function storable(value: unknown, max: number = 150): string {
  return typeof value === "string" ? value.slice(0, max).toWellFormed().replaceAll("\0", "\ufffd") : "";
}
