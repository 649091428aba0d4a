import type { CompiledPolicy } from "../../protocol/policy/compiled.ts";
import type { Budget } from "../../protocol/policy/schema.ts";
import { exceptionCommand } from "../../protocol/policy/scopes/granted.ts";
import { grouped } from "../../system/text.ts";
import type { Balance, Ledger } from "./ledger.ts";

export type CapName = "tokens_per_day" | "tokens_per_session" | "usd_per_month";

/** This is what a request may cost at most. Zero asks only whether anything is left. */
export interface Need {
  readonly tokens: number;
  readonly usd: number;
}

export interface Cap extends Balance {
  readonly name: CapName;
  readonly cap: number;
}

const WORDS: Record<CapName, { readonly title: string; readonly fix: string }> = {
  tokens_per_day: {
    title: "Today's token budget",
    fix: "it renews at midnight UTC, and `garrison usage` has the details",
  },
  tokens_per_session: { title: "This session's token budget", fix: "open a new session" },
  usd_per_month: {
    title: "This month's budget",
    fix: "it renews on the 1st, UTC, and `garrison usage` has the details",
  },
};

/** Returns the caps that apply to a request, with their balances. `sessionId` is given for a turn only. */
export function capsFor(budget: Budget, ledger: Ledger, day: string, sessionId: string | null): Cap[] {
  const caps: Cap[] = [];
  const { tokens_per_day: daily, tokens_per_session: perSession, usd_per_month: monthly } = budget;
  if (daily !== undefined) caps.push(capOf("tokens_per_day", daily, ledger.dayTokens(day)));
  if (monthly !== undefined) caps.push(capOf("usd_per_month", monthly, ledger.monthUsd(day)));
  if (perSession !== undefined && sessionId !== null) {
    caps.push(capOf("tokens_per_session", perSession, ledger.sessionTokens(sessionId)));
  }
  return caps;
}

function capOf(name: CapName, cap: number, { spent, held }: Balance): Cap {
  return { name, cap, spent, held };
}

/** Returns why `need` does not fit under `cap`, if it does not. */
export function shortfall({ name, cap, spent, held }: Cap, need: Need): string | undefined {
  const wanted = name === "usd_per_month" ? need.usd : need.tokens;
  const fits = (used: number): boolean => (wanted > 0 ? used + wanted <= cap : used < cap);
  if (fits(spent + held)) return undefined;
  const { title, fix } = WORDS[name];
  const of = `${title} (${name}) of ${amount(name, cap)}`;
  if (fits(spent))
    return `${of} has ${amount(name, held)} held by requests in flight; try again when they have finished.`;
  if (wanted > cap)
    return `${of} is smaller than this request, which may need ${amount(name, wanted)}; send less, or lower max_output_tokens.`;
  return `${of} has ${amount(name, spent)} spent${wanted > 0 ? `, and this request may need ${amount(name, wanted)}` : ""}; ${fix}.`;
}

export function nearlySpent({ name, cap, spent }: Cap): string | undefined {
  if (cap === 0 || spent < 0.8 * cap) return undefined;
  const { title, fix } = WORDS[name];
  return `${title} is ${Math.floor((100 * spent) / cap)}% spent (${amount(name, spent)} of ${amount(name, cap)}); ${fix}.`;
}

/** Returns a sentence with the command that asks the hub for more, if the month is spent and the policy allows more. */
export function extraAdvice({ parsed, scope }: CompiledPolicy, { name, cap, spent }: Cap, need: Need): string {
  const usd = Number(((parsed.hub?.max_extra_usd ?? 0) - (scope.extraUsd ?? 0)).toFixed(6));
  const onlyHeld = need.usd > 0 ? spent + need.usd <= cap : spent < cap;
  if (name !== "usd_per_month" || usd <= 0 || onlyHeld) return "";
  return ` To ask for more, run \`${exceptionCommand({ usd })}\`.`;
}

export function dollars(value: number): string {
  return `$${value >= 0.1 || value === 0 ? value.toFixed(2) : value.toPrecision(2)}`;
}

function amount(name: CapName, value: number): string {
  return name === "usd_per_month" ? dollars(value) : grouped(value);
}
