import { sql } from "kysely";
import { toMicroUsd } from "../../protocol/hub/values.ts";
import type { Entry } from "../../protocol/trail/entries.ts";
import { refusalIn } from "../../protocol/trail/refusal.ts";
import { dayAt, storable } from "../store/queries.ts";
import type { Amounts, Database, EntryRow, Tables, TrailRow } from "../store/tables.ts";
import type { Line } from "./batch.ts";

/** An entry may claim anything, and a sum that overflowed would fail every sync and report that touched it. */
const MOST = { usd: 1e5, tokens: 1e11, requests: 1e9 };

type Rollup = "spend" | "team_spend" | "refusals";

/** Returns the row of a line. An entry from the future counts as from now, or it would head every list for ever. */
export function entryRow(trail: TrailRow, { seq, text, entry }: Line, now: number): EntryRow {
  const claimed = Date.parse(storable((entry.kind === "spend" ? entry.until : entry.happenedAt) ?? entry.time));
  const refusal = refusalIn(entry);
  const outcome = refusal ? "refused" : entry.kind === "observed" ? "observed" : null;
  return {
    install_id: trail.install_id,
    trail: trail.number,
    seq,
    time: claimed >= 0 && claimed < now ? claimed : now,
    kind: storable(entry.kind),
    team: storable(entry.team, 200),
    outcome,
    rule: outcome && storable(entry.kind === "refusal" ? (entry.rule ?? entry.gate) : (refusal ?? entry).rule, 200),
    line: text,
  };
}

/** These are the kinds of entry that `spenderIn` finds a spender in. */
export const SPENDING_KINDS = ["turn", "spend", "request_result"];

/** Returns who spent, if the entry records spend. */
function spenderIn({ kind, agent }: Entry): string | undefined {
  if (kind === "turn") return "garrison";
  if (kind === "spend") return "completions";
  return kind === "request_result" ? storable(agent) : undefined;
}

function amountsIn(entry: Entry): Amounts {
  const amount = (name: keyof typeof MOST): number => {
    const value = entry[name];
    return typeof value === "number" && value > 0 ? Math.min(value, MOST[name]) : 0;
  };
  const requests = entry.kind === "spend" ? Math.round(amount("requests")) : 1;
  return { micro_usd: toMicroUsd(amount("usd")), tokens: Math.round(amount("tokens")), requests };
}

export async function addToRollups(db: Database, entries: readonly { row: EntryRow; entry: Entry }[]): Promise<void> {
  const spend = new Sums("spend");
  const teamSpend = new Sums("team_spend");
  const refusals = new Sums("refusals");
  for (const { row, entry } of entries) {
    const { install_id, team, outcome, rule } = row;
    const agent = spenderIn(entry);
    if (agent === undefined && rule === null) continue;
    const day = dayAt(row.time);
    if (rule !== null) {
      const counts = { refused: Number(outcome === "refused"), observed: Number(outcome === "observed") };
      refusals.add({ day, install_id, team, rule }, counts);
    } else if (agent !== undefined) {
      const amounts = amountsIn(entry);
      spend.add(
        { day, install_id, team, repository: storable(entry.remote), agent, model: storable(entry.model) },
        amounts,
      );
      teamSpend.add({ day, team }, amounts);
    }
  }
  for (const sums of [spend, refusals, teamSpend]) await sums.store(db);
}

type Keys<Table extends Rollup> = {
  [Key in keyof Tables[Table] as Tables[Table][Key] extends string ? Key : never]: string;
};
type Counts<Table extends Rollup> = Record<Exclude<keyof Tables[Table], keyof Keys<Table>>, number>;

/** This class adds up rows with the same key, and then adds them to a table. */
class Sums<Table extends Rollup> {
  readonly #table: Rollup;
  readonly #rows = new Map<string, { keys: object; counts: Record<string, number> }>();

  constructor(table: Table) {
    this.#table = table;
  }

  add(keys: Keys<Table>, counts: Counts<Table>): void {
    const id = Object.values(keys).join("\0");
    const row = this.#rows.get(id) ?? { keys, counts: {} as Record<string, number> };
    for (const [name, count] of Object.entries<number>(counts)) row.counts[name] = (row.counts[name] ?? 0) + count;
    this.#rows.set(id, row);
  }

  async store(db: Database): Promise<void> {
    // Installs share a team's rows, and lock them in one order.
    const rows = [...this.#rows].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, row]) => row);
    const [first] = rows;
    if (!first) return;
    const added = (name: string): unknown => sql`${sql.ref(`${this.#table}.${name}`)} + ${sql.ref(`excluded.${name}`)}`;
    const sums = Object.fromEntries(Object.keys(first.counts).map((name) => [name, added(name)]));
    await db
      .insertInto(this.#table)
      .values(rows.map(({ keys, counts }) => ({ ...keys, ...counts }) as never))
      .onConflict((conflict) => conflict.columns(Object.keys(first.keys) as "day"[]).doUpdateSet(sums))
      .execute();
  }
}
