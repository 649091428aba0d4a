import type { Entry } from "../../../../protocol/trail/entries.ts";
import { amountOf, oneLine } from "../../../../protocol/trail/wording/fields.ts";

export const OTHERS = "(others)";
const MAX_NAME = 100;

export interface Spend {
  turns: number;
  /** These are requests through the gateway. */
  requests: number;
  completions: number;
  tokens: number;
  usd: number;
  /** These are the tokens of work whose figures are, at least in part, an estimate. */
  estimatedTokens: number;
}

export interface Totals extends Spend {
  refusals: number;
}

export const NO_SPEND: Readonly<Spend> = {
  turns: 0,
  requests: 0,
  completions: 0,
  tokens: 0,
  usd: 0,
  estimatedTokens: 0,
};

/** Returns what an entry says was spent, if it is the end of a turn or a request, or a total of completions. */
export function spendIn(entry: Entry): Spend | undefined {
  const { kind } = entry;
  if (kind !== "turn" && kind !== "request_result" && kind !== "spend") return undefined;
  const tokens = amountOf(entry.tokens);
  return {
    turns: Number(kind === "turn"),
    requests: Number(kind === "request_result"),
    completions: kind === "spend" ? amountOf(entry.requests) : 0,
    tokens,
    usd: amountOf(entry.usd),
    estimatedTokens: entry.estimated === true ? tokens : 0,
  };
}

export function addSpend(total: Spend, more: Spend): void {
  total.turns += more.turns;
  total.requests += more.requests;
  total.completions += more.completions;
  total.tokens += more.tokens;
  total.usd += more.usd;
  total.estimatedTokens += more.estimatedTokens;
}

/** A Breakdown holds spend and refusals by name. Names past its limit are counted together. */
export class Breakdown {
  readonly #totals = new Map<string, Totals>();
  readonly #limit: number;

  constructor(limit: number) {
    this.#limit = limit;
  }

  of(value: unknown): Totals {
    const name = nameIn(this.#totals, value, this.#limit, MAX_NAME);
    const totals = this.#totals.get(name) ?? { ...NO_SPEND, refusals: 0 };
    this.#totals.set(name, totals);
    return totals;
  }

  /** Returns the totals, the costliest first. */
  rows(): (Totals & { readonly name: string })[] {
    return [...this.#totals].map(([name, totals]) => ({ name, ...totals })).sort(byCost);
  }
}

export function byCost(one: Spend, other: Spend): number {
  return other.usd - one.usd || other.tokens - one.tokens;
}

/** Returns a value as a short name, or `OTHERS` if it is new and `known` is full. */
export function nameIn(
  known: ReadonlyMap<string, unknown>,
  value: unknown,
  limit: number = 40,
  length: number = 48,
): string {
  if (typeof value === "string" && value.length <= length && known.has(value)) return value;
  const name = detached(oneLine(value, length)) || "(unnamed)";
  return known.has(name) || known.size < limit ? name : OTHERS;
}

/** Copies a string, because a slice keeps the whole alive, and the whole may be a megabyte. */
export function detached(text: string): string {
  return Buffer.from(text).toString();
}
