import { type RawBuilder, sql } from "kysely";
import type { HubRequest } from "../../protocol/hub/calls.ts";
import type { GrantedException, SeatState } from "../../protocol/hub/grant.ts";
import type { HubEntry } from "../../protocol/hub/log.ts";
import { MICROS_PER_USD, monthAt, toMicroUsd } from "../../protocol/hub/values.ts";
import { DAY_MS } from "../../system/clock.ts";
import type { Change } from "../change.ts";
import type { Published } from "../policies/cache.ts";
import { storable } from "../store/queries.ts";
import type { ExceptionRow, InstallRow } from "../store/tables.ts";

const WAITING_MS = 7 * DAY_MS;
/** An install may have this many requests that wait or are in force. A grant lists them, and a few that have ended. */
const MAX_OPEN = 50;
const MAX_LISTED = 60;

type Terms = Pick<ExceptionRow, "id" | "install_id" | "rule" | "secs" | "micro_usd">;

/** This is the state of a row of `exceptions`, where one that has run out has `ended`. */
export function exceptionStateAt(now: number): RawBuilder<GrantedException["state"]> {
  return sql`CASE WHEN state <> 'rejected' AND ends_at <= ${sql.lit(now)} THEN 'ended' ELSE state END`;
}

export function entryAbout({
  id,
  install_id,
  rule,
  secs,
  micro_usd,
}: Terms): Omit<Extract<HubEntry, { kind: "hub_exception" }>, "action"> {
  const terms =
    micro_usd === null ? { rule: rule ?? undefined, secs: secs ?? undefined } : { usd: micro_usd / MICROS_PER_USD };
  return { kind: "hub_exception", id, install: install_id, ...terms };
}

function openRequests({ db, now }: Change, install: string): Promise<ExceptionRow[]> {
  return db
    .selectFrom("exceptions")
    .selectAll()
    .where("install_id", "=", install)
    .where("state", "<>", "rejected")
    .where("ends_at", ">", now)
    .execute();
}

/** Says why the signed policy does not allow an exception, if it does not. The daemon would not honour it. */
export async function termsProblem(
  change: Change,
  { parsed }: Published,
  team: string | null,
  terms: Terms,
): Promise<string | undefined> {
  if (terms.micro_usd !== null) {
    const approved = (await openRequests(change, terms.install_id)).filter(({ state }) => state === "approved");
    const most = parsed.hub?.max_extra_usd ?? 0;
    const left = approved.reduce((rest, { micro_usd }) => rest - (micro_usd ?? 0), toMicroUsd(most));
    if (terms.micro_usd <= left) return undefined;
    return `The policy lets the hub add at most $${most} to an install's month, and $${Math.max(0, left) / MICROS_PER_USD} of that is left.`;
  }
  const tables = [parsed, ...parsed.teams.filter(({ name }) => name === team), ...parsed.repositories];
  const rules = tables.flatMap(({ commands, tools }) => [...commands, ...tools]).filter(({ id }) => id === terms.rule);
  const most = Math.max(
    0,
    ...rules.map(({ decision, exception_secs = 0 }) => (decision === "deny" ? exception_secs : 0)),
  );
  if ((terms.secs ?? 0) <= most) return undefined;
  return most === 0
    ? "The policy allows no exception to that rule."
    : `The policy allows an exception to that rule for at most ${most} seconds.`;
}

interface Asking {
  readonly install: InstallRow;
  readonly seat: SeatState;
  readonly team: string | null;
  readonly policy: Published;
  readonly asks: HubRequest<"sync">["asks"];
}

/** Queues an install's requests, and returns those that it will not. */
export async function takeAsks(
  change: Change,
  { install, seat, team, policy, asks }: Asking,
): Promise<{ id: string; reason: string }[]> {
  const { db, now } = change;
  const declined: { id: string; reason: string }[] = [];
  for (const ask of asks) {
    const { id } = ask;
    if (await db.selectFrom("exceptions").select("id").where("id", "=", id).executeTakeFirst()) continue;
    const what =
      "rule" in ask
        ? { rule: ask.rule, secs: ask.secs, micro_usd: null }
        : { rule: null, secs: null, micro_usd: ask.microUsd };
    const terms = { id, install_id: install.id, ...what };
    let reason = await termsProblem(change, policy, team, terms);
    if ((await openRequests(change, install.id)).length >= MAX_OPEN)
      reason = `This install has ${MAX_OPEN} requests that wait or are in force. Ask an admin to end some.`;
    if (seat !== "ok") reason = "This install has no seat, so it cannot ask.";
    if (reason !== undefined) {
      declined.push({ id, reason });
      continue;
    }
    await db
      .insertInto("exceptions")
      .values({
        ...terms,
        reason: storable(ask.reason, 1000),
        state: "waiting",
        asked_at: now,
        ends_at: now + WAITING_MS,
      })
      .execute();
    change.record({ ...entryAbout(terms), action: "asked" });
  }
  return declined;
}

export async function grantedExceptions({ db, now }: Change, install: string): Promise<GrantedException[]> {
  const state = exceptionStateAt(now);
  const rows = await db
    .selectFrom("exceptions")
    .select(["id", "rule", "micro_usd", "decided_at", "ends_at", state.as("current")])
    .where("install_id", "=", install)
    .orderBy(sql`${state} IN ('waiting', 'approved')`, "desc")
    .orderBy("asked_at", "desc")
    .limit(MAX_LISTED)
    .execute();
  return rows.map(({ id, rule, micro_usd, decided_at, ends_at, current }) => ({
    id,
    state: current,
    rule,
    microUsd: micro_usd,
    expires: current === "approved" && rule !== null ? ends_at : null,
    month: current === "approved" && rule === null ? monthAt(decided_at ?? now) : null,
  }));
}
