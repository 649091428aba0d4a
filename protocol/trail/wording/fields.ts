import { printable } from "../../../system/text.ts";
import type { Entry } from "../entries.ts";
import { parseInstant } from "../verify/period.ts";

/** Returns any value as text. A missing value is empty. */
export function textOf(value: unknown): string {
  if (typeof value === "string") return value;
  if (value === undefined || value === null) return "";
  try {
    return JSON.stringify(value);
  } catch {
    // JSON.parse takes deeper nesting than JSON.stringify does.
    return "(nested too deeply)";
  }
}

/** Returns a quantity that is safe to add up. Anything else counts as 0. */
export function amountOf(value: unknown): number {
  return typeof value === "number" && value > 0 && value <= Number.MAX_SAFE_INTEGER ? value : 0;
}

/** Returns when the entry was sealed, in milliseconds since 1970. */
export function timeOf({ time }: Entry): number | undefined {
  return parseInstant(time);
}

/** Formats a time in UTC, as in `2027-01-05 09:30:00`. */
export function formatTime(time: number | undefined): string {
  return time === undefined ? "" : new Date(time).toISOString().replace("T", " ").slice(0, -5);
}

export function without(entry: Entry, names: readonly string[]): Entry {
  return Object.fromEntries(Object.entries(entry).filter(([name]) => !names.includes(name)));
}

/**
 * Formats a value as one visible line. Runs of spaces shrink too, since they could push text to where a wrapped row
 * would start.
 */
export function oneLine(value: unknown, limit: number): string {
  const whole = textOf(value);
  const line = printable(whole.slice(0, limit).replaceAll("\r", "\\r").replaceAll("\n", "\\n")).replace(/\s+/g, " ");
  return (whole.length > limit || line.length > limit ? `${line.slice(0, limit - 1)}…` : line).toWellFormed();
}

/** Joins the parts that are not empty. */
export function words(...parts: readonly unknown[]): string {
  return parts.map(textOf).filter(Boolean).join(" ");
}

export function after(word: string, value: unknown): string {
  const text = textOf(value);
  return text && `${word} ${text}`;
}

export function because(what: string, reason: unknown): string {
  return [what, textOf(reason)].filter(Boolean).join(": ");
}
