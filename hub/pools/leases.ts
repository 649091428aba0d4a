import { sql } from "kysely";
import type { Change } from "../change.ts";
import { newId } from "../ids.ts";
import type { Database, LeaseRow, PoolRow } from "../store/tables.ts";

type PoolKey = Pick<PoolRow, "team" | "month">;

export function ceilingOf({ lent, returned }: LeaseRow): number {
  return lent - returned;
}

export function findLease(db: Database, id: string): Promise<LeaseRow | undefined> {
  return db.selectFrom("leases").selectAll().where("id", "=", id).executeTakeFirst();
}

export function readPool(db: Database, { team, month }: PoolKey): Promise<PoolRow> {
  return db
    .selectFrom("pools")
    .selectAll()
    .where("team", "=", team)
    .where("month", "=", month)
    .executeTakeFirstOrThrow();
}

/** Opens an empty lease. The pool learns how many installs it is shared among. */
export async function openLease(
  { db }: Change,
  lease: PoolKey & { install_id: string; id?: string },
): Promise<LeaseRow> {
  const { team, month } = lease;
  const { others } = await db
    .selectFrom("installs")
    .select(({ fn }) => fn.countAll<number>().as("others"))
    .where("team", "=", team)
    .where("seat", "=", "ok")
    .where("id", "<>", lease.install_id)
    .executeTakeFirstOrThrow();
  await db
    .insertInto("pools")
    .values({ team, month, lent: 0, used: 0, loans: 0, holders: others + 1, recalled_at: 0 })
    .onConflict((conflict) => conflict.columns(["team", "month"]).doUpdateSet({ holders: others + 1 }))
    .execute();
  const row = { id: newId(), ...lease, lent: 0, returned: 0, used: 0 };
  await db.insertInto("leases").values(row).execute();
  return row;
}

/**
 * Changes a lease and its pool together. With a cap, it does so only if the pool stays within it, in one conditional
 * statement, because hub processes that read and then wrote would each lend the same money. Returns the lease as it is.
 */
export async function changeLease(
  { db }: Change,
  before: LeaseRow,
  next: Partial<LeaseRow>,
  cap?: number,
): Promise<LeaseRow> {
  const after = { ...before, ...next };
  const { lent, returned, used } = after;
  if (lent === before.lent && returned === before.returned && used === before.used) return before;
  const more = ceilingOf(after) - ceilingOf(before);
  const counted = (lease: LeaseRow): number => Math.min(lease.used, ceilingOf(lease));
  let update = db
    .updateTable("pools")
    .set({
      lent: sql`lent + ${more}`,
      used: sql`used + ${counted(after) - counted(before)}`,
      loans: sql`loans + ${Number(lent > before.lent)}`,
    })
    .where("team", "=", before.team)
    .where("month", "=", before.month);
  if (cap !== undefined) update = update.where(sql`lent + ${more}`, "<=", cap);
  if (!(await update.returning("team").executeTakeFirst())) return before;
  await db.updateTable("leases").set({ lent, returned, used }).where("id", "=", before.id).execute();
  return after;
}
