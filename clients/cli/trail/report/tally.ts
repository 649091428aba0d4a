import type { Entry } from "../../../../protocol/trail/entries.ts";
import { installNamedBy } from "../../../../protocol/trail/key.ts";
import { type Refusal, refusalIn } from "../../../../protocol/trail/refusal.ts";
import { parseInstant } from "../../../../protocol/trail/verify/period.ts";
import { timeOf } from "../../../../protocol/trail/wording/fields.ts";
import { summarise } from "../../../../protocol/trail/wording/summary.ts";
import { addSpend, Breakdown, detached, NO_SPEND, nameIn, type Spend, spendIn, type Totals } from "./breakdown.ts";
import { Latest } from "./latest.ts";
import { encodeRow, fitRows, MAX_ROWS } from "./table-rows.ts";
import { Timeline } from "./timeline.ts";

const MAX_GROUPS = 200;
const MAX_REMEMBERED = 1000;
const MAX_POLICY_CHANGES = 200;
const SMALL_LINE = 1024;

export interface PolicyChange {
  readonly trail: number;
  readonly seq: number;
  readonly time: number | undefined;
  readonly summary: string;
}

/** Most rows are dropped again, so a small line waits as it is, and is encoded only if it stays. */
type PendingRow = string | { readonly trail: number; readonly seq: number; readonly line: string };

/** A Tally gathers what the report says about its entries. Every part has a bound, whatever the trails hold. */
export class Tally {
  entries = 0;
  /** This counts the entries that were left out because an earlier file held them. */
  repeated = 0;
  /** This counts the entries with no usable time, which are in the totals but in no bar. */
  undated = 0;
  first = Number.POSITIVE_INFINITY;
  last = Number.NEGATIVE_INFINITY;
  readonly gates = new Map<string, number>();
  readonly rules = new Map<string, number>();
  /** A trail belongs to one install, so the files bound this. */
  readonly installs = new Map<string, Totals>();
  readonly models = new Map<string, Spend>();
  readonly by = {
    team: new Breakdown(MAX_GROUPS),
    repository: new Breakdown(MAX_GROUPS),
    agent: new Breakdown(MAX_GROUPS),
    model: new Breakdown(MAX_GROUPS),
  };
  readonly refusals = new Timeline();
  readonly tokens = new Timeline();
  readonly usd = new Timeline();
  readonly policyChanges = new Latest<PolicyChange>(MAX_POLICY_CHANGES);
  readonly #rows = new Latest<PendingRow>(MAX_ROWS);
  /** This is the trail's latest time so far, which keeps its entries in order when its clock stepped back. */
  #reached = 0;
  #trail = 0;
  /** A denied call names no model or folder, so this holds those of each recent turn and request. */
  readonly #recentWork = new Map<unknown, { readonly model?: string; readonly repository?: string }>();
  #install: Totals = { ...NO_SPEND, refusals: 0 };

  /** Counts the entries that follow for the install of this origin, whose trails before and after a reset go together. */
  beginTrail(origin: string): void {
    const id = installNamedBy(origin) ?? origin;
    this.#install = this.installs.get(id) ?? { ...NO_SPEND, refusals: 0 };
    this.installs.set(id, this.#install);
  }

  add(trail: number, seq: number, line: string, entry: Entry, listed: boolean): void {
    const time = countedAt(entry);
    this.entries++;
    this.#reached = Math.max(trail === this.#trail ? this.#reached : 0, time ?? 0);
    this.#trail = trail;
    if (time === undefined) this.undated++;
    this.first = Math.min(this.first, time ?? this.first);
    this.last = Math.max(this.last, time ?? this.last);
    const refusal = refusalIn(entry);
    if (refusal) this.#addRefusal(entry, refusal, time);
    const spend = spendIn(entry);
    if (spend) this.#addSpend(entry, spend, time);
    if (entry.kind === "turn_started" || entry.kind === "request") this.#rememberWork(entry);
    if (entry.kind === "policy") {
      this.policyChanges.add(this.#reached, () => ({ trail, seq, time, summary: detached(summarise(entry, 240)) }));
    }
    if (!listed) return;
    this.#rows.add(this.#reached, () =>
      line.length > SMALL_LINE ? encodeRow(trail, seq, entry) : { trail, seq, line },
    );
  }

  get matching(): number {
    return this.#rows.total;
  }

  /** Returns the table's rows as JSON, newest first, in at most `bytes`. */
  rows(bytes: number): readonly string[] {
    const rows = this.#rows
      .newestFirst()
      .map((row) => (typeof row === "string" ? row : encodeRow(row.trail, row.seq, JSON.parse(row.line))));
    return fitRows(rows, bytes);
  }

  #rememberWork({ turn, request, model, repository }: Entry): void {
    if (this.#recentWork.size >= MAX_REMEMBERED) this.#recentWork.delete(this.#recentWork.keys().next().value);
    const id = ifShort(turn ?? request);
    if (id !== undefined) this.#recentWork.set(id, { model: ifShort(model), repository: ifShort(repository) });
  }

  /** Returns the totals that an entry counts towards. */
  #groupsOf({ team, remote, repository, agent, model, provider, turn, request }: Entry): Totals[] {
    const work = this.#recentWork.get(turn ?? request);
    return [
      this.#install,
      this.by.team.of(team ?? "(no team)"),
      this.by.repository.of(remote ?? repository ?? work?.repository ?? "(no remote)"),
      this.by.agent.of(agent ?? "garrison"),
      this.by.model.of(model ?? provider ?? work?.model ?? "(not recorded)"),
    ];
  }

  #addRefusal(entry: Entry, refusal: Refusal, time: number | undefined): void {
    const rule = nameIn(this.rules, refusal.rule);
    this.rules.set(rule, (this.rules.get(rule) ?? 0) + 1);
    for (const group of this.#groupsOf(entry)) group.refusals++;
    const gate = nameIn(this.gates, refusal.gate);
    this.gates.set(gate, (this.gates.get(gate) ?? 0) + 1);
    if (time !== undefined) this.refusals.add(time, gate, 1);
  }

  #addSpend(entry: Entry, spend: Spend, time: number | undefined): void {
    const model = nameIn(this.models, entry.model ?? entry.provider);
    const charted = this.models.get(model) ?? { ...NO_SPEND };
    this.models.set(model, charted);
    for (const total of [charted, ...this.#groupsOf(entry)]) addSpend(total, spend);
    if (time === undefined) return;
    this.tokens.add(time, model, spend.tokens);
    this.usd.add(time, model, spend.usd);
  }
}

/** Returns the one moment under which the report counts an entry. For totals that is their last completion. */
export function countedAt(entry: Entry): number | undefined {
  return (entry.kind === "spend" ? parseInstant(entry.until) : undefined) ?? timeOf(entry);
}

function ifShort(value: unknown): string | undefined {
  return typeof value === "string" && value.length < SMALL_LINE ? value : undefined;
}
