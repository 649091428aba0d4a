import { type Expression, type SqlBool, sql } from "kysely";
import { monthAt } from "../../protocol/hub/values.ts";
import { HubFailure } from "../failure.ts";
import { dayAt } from "../store/queries.ts";

export interface Period {
  readonly from: string;
  readonly to: string;
}

export function periodOf({ from, to }: Partial<Period>, now: number): Period {
  const last = to ?? dayAt(now);
  const period = { from: from ?? `${monthAt(Date.parse(last))}-01`, to: last };
  if (period.from > period.to) throw new HubFailure("invalid", "The period ends before it starts. Swap its two days.");
  return period;
}

/** Returns the condition that each given column has its value. */
export function matching(values: Readonly<Record<string, string | undefined>>): Expression<SqlBool>[] {
  return Object.entries(values).flatMap(([column, value]) =>
    value === undefined ? [] : sql<SqlBool>`${sql.ref(column)} = ${value}`,
  );
}

/** Returns the condition that a row's install belongs to each given person. The empty id stands for machines. */
export function ownedBy(...people: readonly (string | undefined)[]): Expression<SqlBool>[] {
  return people.flatMap((person) => {
    if (person === undefined) return [];
    const owner = person === "" ? sql`person_id IS NULL` : sql`person_id = ${person}`;
    return sql<SqlBool>`install_id IN (SELECT id FROM installs WHERE ${owner})`;
  });
}

export function within({ from, to }: Period): Expression<SqlBool> {
  return sql`day >= ${from} AND day <= ${to}`;
}
