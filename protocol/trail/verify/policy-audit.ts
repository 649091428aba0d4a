import { grouped } from "../../../system/text.ts";
import type { CompiledPolicy } from "../../policy/compiled.ts";
import type { Entry } from "../entries.ts";
import { installNamedBy } from "../key.ts";
import { Approvals } from "./approvals.ts";
import type { Conclusions } from "./conclusions.ts";
import { Coverage } from "./coverage.ts";
import { ALL_TIME, describePeriod, overlaps, type Period, periodOf } from "./period.ts";

const MAX_LISTED = 20;
const MAX_NAME = 200;

export interface WorkCounts {
  turns: number;
  requests: number;
  completions: number;
}

/** This is all the work that went to one endpoint and model which the policy does not approve. */
export interface Unapproved extends WorkCounts {
  readonly endpoint: string;
  readonly model: string;
  readonly scope: string;
  /** This is the `seq` of the first such entry. */
  readonly first: number;
}

export interface PolicyOutcome {
  readonly passed: boolean;
  readonly checked: WorkCounts;
  /** This lists the first few destinations. */
  readonly unapproved: readonly Unapproved[];
}

/** This class checks that the work in a period went only to endpoints and models that a policy approves. */
export class PolicyAudit {
  readonly #policy: CompiledPolicy;
  readonly #period: Period;
  readonly #since: number;
  readonly #coverage = new Coverage();
  #approvals: Approvals | undefined;
  /** These are the starts of the turns that have not ended. One that is not `counted` began before the period. */
  readonly #running = new Map<unknown, { readonly start: Entry; readonly early: boolean; counted: boolean }>();
  readonly #checked: WorkCounts = { turns: 0, requests: 0, completions: 0 };
  readonly #unapproved = new Map<string, Unapproved>();
  /** This counts the turns for which the trail names no destination. */
  #unplaced = 0;
  #byQuery = false;
  #underAnotherPolicy = false;

  constructor(policy: CompiledPolicy, period: Period | undefined, since: number) {
    this.#policy = policy;
    this.#period = period ?? ALL_TIME;
    this.#since = since;
  }

  /** Takes each entry of the trail, in order. */
  add(entry: Entry, seq: number): void {
    this.#approvals ??= new Approvals(this.#policy, installNamedBy(String(entry.key)) ?? "");
    this.#coverage.add(entry);
    const when = periodOf(entry);
    const inPeriod = seq > this.#since && overlaps(when, this.#period);
    if (entry.kind === "request" && inPeriod) this.#judge(entry, seq, "requests", 1);
    else if (entry.kind === "spend" && inPeriod)
      this.#judge(entry, seq, "completions", (Number(entry.requests) || 0) + (Number(entry.unbilled) || 0));
    else if (entry.turn !== undefined) this.#followTurn(entry, seq, when);
  }

  outcome(): PolicyOutcome {
    return { passed: this.#unapproved.size === 0, checked: this.#checked, unapproved: [...this.#unapproved.values()] };
  }

  /** The failures are sentences too. With any, nothing is proved. */
  conclusions(): Conclusions & { readonly failures: string[] } {
    const { identity, parsed } = this.#policy;
    const named = `the policy "${identity.name}", version ${identity.version},`;
    const failures = [...this.#unapproved.values()].map(
      (each) =>
        `Work went to the model ${each.model} at ${each.endpoint}, which ${named} does not approve${each.scope && ` ${each.scope}`}: ` +
        `${describeCounts(each)}. The first is entry ${each.first}.`,
    );
    if (failures.length === MAX_LISTED) failures.push(`Only the first ${MAX_LISTED} destinations are listed.`);
    const scope = `${describePeriod(this.#period)}${this.#since > 0 ? ` after entry ${this.#since}` : ""}`;
    const counts = describeCounts(this.#checked);
    const proved = counts
      ? `All work on record${scope} went to endpoints and models that ${named} approves: ${counts}.`
      : `No work that left the machine is on record${scope}.`;
    const unplaced =
      this.#unplaced + [...this.#running.values()].filter(({ start, counted }) => counted && !isPlaced(start)).length;
    const unproved = [
      ...this.#coverage.gaps(this.#period),
      unplaced > 0 &&
        `Where ${amount(unplaced, "interrupted turn")} went: an earlier Garrison recorded that only at a turn's end.`,
      parsed.teams.length > 0 &&
        !this.#approvals?.seated &&
        `Which team this install is in: the policy ${parsed.hub ? "leaves that to its hub" : "gives it no seat"}, so the team that each entry names was believed.`,
      this.#underAnotherPolicy &&
        parsed.repositories.some(({ endpoints }) => endpoints) &&
        "Every repository's rule, for work under another policy: its entries name one remote at most, and a root may have more.",
      this.#byQuery && "The query of an endpoint's URL, which the trail leaves out.",
      describePeriod(this.#period) !== "" && "That the times are right: they are from the install's own clock.",
      "Work that did not go through Garrison.",
    ].filter((sentence) => typeof sentence === "string");
    return { proved: failures.length > 0 ? [] : [proved], unproved, failures };
  }

  /** A turn is in the period if any of it is, from its start to the last entry that it made. */
  #followTurn(entry: Entry, seq: number, when: Period): void {
    const earlier = this.#running.get(entry.turn);
    if (entry.kind === "turn_started") {
      if (earlier?.counted && !isPlaced(earlier.start)) this.#unplaced++;
      this.#running.set(entry.turn, { start: entry, early: when.from <= this.#period.to, counted: false });
    }
    const ended = entry.kind === "turn";
    const turn =
      this.#running.get(entry.turn) ??
      (ended ? { start: entry, early: when.from <= this.#period.to, counted: false } : undefined);
    if (!turn) return;
    if (ended) this.#running.delete(entry.turn);
    // Abandoning sends nothing, and an earlier Garrison named the provider of that moment, not the turn's own.
    const abandoned = ended && entry.outcome === "abandoned";
    const placed = isPlaced(turn.start) && !(abandoned && turn.start === entry);
    if (!turn.counted && turn.early && when.to >= this.#period.from && seq > this.#since && !(abandoned && placed)) {
      turn.counted = true;
      if (placed) this.#judge(turn.start, Number(turn.start.seq), "turns", 1);
    }
    if (!ended || !turn.counted || placed) return;
    if (abandoned) this.#unplaced++;
    else this.#judge(entry, seq, "turns", 1);
  }

  #judge(entry: Entry, seq: number, kind: keyof WorkCounts, count: number): void {
    // Only the built-in model has no endpoint, and it sends nothing.
    if (kind === "turns" && entry.endpoint === undefined && entry.model === undefined) return;
    this.#checked[kind] += count;
    this.#underAnotherPolicy ||= entry.policy !== this.#policy.identity.checksum;
    for (const model of [entry.model, ...(Array.isArray(entry.otherModels) ? entry.otherModels : [])]) {
      const { approved = false, scope = "", byQuery = false } = this.#approvals?.of(entry, model) ?? {};
      this.#byQuery ||= byQuery;
      if (approved) continue;
      const place = { endpoint: quoted(entry.endpoint), model: quoted(model), scope };
      const key = JSON.stringify(place);
      const found = this.#unapproved.get(key) ?? { ...place, first: seq, turns: 0, requests: 0, completions: 0 };
      found[kind] += count;
      if (this.#unapproved.size < MAX_LISTED) this.#unapproved.set(key, found);
    }
  }
}

/** Version 0.1.0 named no provider at a turn's start. */
function isPlaced(start: Entry): boolean {
  return start.provider !== undefined || start.endpoint !== undefined;
}

/** A trail's text is anyone's, so it is kept short and on one line. */
function quoted(value: unknown): string {
  return typeof value === "string" ? value.slice(0, MAX_NAME).replace(/\s/g, " ") : "(unnamed)";
}

function amount(count: number, noun: string): string {
  return `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;
}

function describeCounts({ turns, requests, completions }: WorkCounts): string {
  const counts = Object.entries({ turn: turns, "gateway request": requests, completion: completions });
  return counts.flatMap(([noun, count]) => (count > 0 ? amount(count, noun) : [])).join(", ");
}
