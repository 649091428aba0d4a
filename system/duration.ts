import { UsageError } from "./exit.ts";

const UNIT_SECS: Readonly<Record<string, number>> = { w: 604_800, d: 86_400, h: 3600, m: 60, s: 1 };

/** Gives the seconds in a length of time such as `90s` or `1.5h`, or nothing for any other text. */
export function secondsIn(text: string): number | undefined {
  const [, amount, unit = ""] = /^(\d{1,9}(?:\.\d+)?)([smhdw])$/.exec(text) ?? [];
  return amount === undefined ? undefined : Number(amount) * (UNIT_SECS[unit] ?? 0);
}

/** Gives the whole seconds in a length of time, which must be at least one. It throws `UsageError`. */
export function parseDuration(text: string): number {
  const secs = Math.round(secondsIn(text) ?? 0);
  if (secs >= 1) return secs;
  throw new UsageError(`"${text}" is not a length of time. Give one such as 90s, 15m, 2h, 7d or 1w.`);
}

/** Writes whole seconds exactly, as `parseDuration` reads them. */
export function formatDuration(secs: number): string {
  const [unit, size] = Object.entries(UNIT_SECS).find(([, each]) => secs % each === 0) ?? ["s", 1];
  return `${secs / size}${unit}`;
}
