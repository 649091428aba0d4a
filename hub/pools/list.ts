import type { ReplyOf } from "../../protocol/hub/api/index.ts";
import { MICROS_PER_USD, monthAt, toMicroUsd } from "../../protocol/hub/values.ts";
import type { Hub } from "../hub.ts";
import { readHead, sumOf } from "../store/queries.ts";
import { unreportedSinceRestore } from "./restore.ts";

/** Describes the pools of the newest policy in a month. */
export async function listPools(
  { db, policies, clock }: Hub,
  month: string = monthAt(clock()),
): Promise<ReplyOf<"GET /api/pools">> {
  const head = await readHead(db);
  if ((await policies.list(head)).length === 0) return { month, pools: [] };
  const policy = await policies.newest(head);
  const loans = await db.selectFrom("pools").select(["team", "lent"]).where("month", "=", month).execute();
  const spend = await db
    .selectFrom("team_spend")
    .select(["team", sumOf("micro_usd").as("sealed")])
    .where("day", ">=", `${month}-01`)
    .where("day", "<=", `${month}-31`)
    .groupBy("team")
    .execute();
  const pools: ReplyOf<"GET /api/pools">["pools"] = [];
  for (const { name: team, pool } of policy.parsed.teams) {
    if (!pool) continue;
    const lent = loans.find((each) => each.team === team)?.lent ?? 0;
    const sealed = spend.find((each) => each.team === team)?.sealed ?? 0;
    pools.push({
      team,
      poolUsd: pool.usd_per_month,
      sealedUsd: sealed / MICROS_PER_USD,
      outstandingUsd: Math.max(0, lent - sealed) / MICROS_PER_USD,
      freeUsd: Math.max(0, toMicroUsd(pool.usd_per_month) - lent) / MICROS_PER_USD,
      waitingFor: await unreportedSinceRestore({ db, now: clock() }, policy, head.restored_at, team),
    });
  }
  return { month, pools };
}
