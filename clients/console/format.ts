import { oneLine } from "../../protocol/trail/wording/fields.ts";
import { DAY_MS } from "../../system/clock.ts";

const USD = new Intl.NumberFormat("en-US", { style: "currency", currency: "USD" });
const COMPACT = new Intl.NumberFormat("en-US", { notation: "compact", maximumFractionDigits: 1 });
const RELATIVE = new Intl.RelativeTimeFormat("en");
const dates = (options: Intl.DateTimeFormatOptions): Intl.DateTimeFormat =>
  new Intl.DateTimeFormat("en-GB", { timeZone: "UTC", ...options });
const DAY = dates({ day: "numeric", month: "short" });
const DATE = dates({ day: "numeric", month: "short", year: "numeric" });
const MONTH = dates({ month: "long", year: "numeric" });
const UNITS = [
  ["day", DAY_MS],
  ["hour", 3_600_000],
  ["minute", 60_000],
] as const;

export const money = (usd: number): string => (usd > 0 && usd < 0.005 ? "<$0.01" : USD.format(usd));
export const compact = (amount: number): string => COMPACT.format(amount);
export const percent = (part: number, whole: number): string => `${whole > 0 ? Math.round((100 * part) / whole) : 0}%`;
export const shortDay = (time: string | number): string => DAY.format(new Date(time));
export const date = (time: string): string => DATE.format(new Date(time));
export const monthName = (month: string): string => MONTH.format(new Date(`${month}-01`));
export const exactTime = (time: string): string => `${date(time)}, ${time.slice(11, 19)} UTC`;
export const dayOf = (time: number): string => new Date(time).toISOString().slice(0, 10);

/** Shortens a name from elsewhere, and shows any character in it that would hide or reorder text. */
export function named(text: string | null | undefined, none: string = "None"): string {
  return oneLine(text, 120).trim() || none;
}

export function relative(time: string): string {
  const ahead = Date.parse(time) - Date.now();
  if (Math.abs(ahead) > 60 * DAY_MS) return `on ${date(time)}`;
  const [unit, size] = UNITS.find(([, size]) => Math.abs(ahead) >= size * 0.99) ?? [];
  if (unit && size) return RELATIVE.format(Math.round(ahead / size), unit);
  return ahead > 5000 ? "in under a minute" : "just now";
}
