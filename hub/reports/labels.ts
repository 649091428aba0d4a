import { namesOf } from "../people/people.ts";
import type { Database } from "../store/tables.ts";

/** Gives each row of a report a label: a person's name, an install's host, or else the key that it is grouped by. */
export async function labelled<Row extends { readonly key: string }>(
  db: Database,
  by: string,
  rows: readonly Row[],
): Promise<(Row & { label: string })[]> {
  const keys = rows.map(({ key }) => key);
  const read = by === "person" ? namesOf : by === "install" ? hostsOf : undefined;
  const labels = await read?.(db, keys);
  return rows.map((row) => ({ ...row, label: labels?.get(row.key) ?? row.key }));
}

async function hostsOf(db: Database, ids: readonly string[]): Promise<Map<string, string>> {
  if (ids.length === 0) return new Map();
  const rows = await db.selectFrom("installs").select(["id", "host"]).where("id", "in", ids).execute();
  return new Map(rows.map(({ id, host }) => [id, host]));
}
