import type { Period } from "../../../protocol/trail/verify/period.ts";
import { secondsIn } from "../../../system/duration.ts";
import { UsageError } from "../../../system/exit.ts";

const ABSOLUTE = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?)(Z|[+-]\d\d:\d\d)?)?$/;

export interface RangeOptions {
  readonly from?: string;
  readonly to?: string;
  readonly since?: string;
  readonly until?: string;
}

export function parseRange(options: RangeOptions, now: number): Period | undefined {
  const start = either("--from and --since", options.from, options.since);
  const end = either("--to and --until", options.to, options.until);
  if (start === undefined && end === undefined) return undefined;
  const from = start === undefined ? Number.NEGATIVE_INFINITY : parseTime(start, now, "00:00");
  const to = end === undefined ? Number.POSITIVE_INFINITY : parseTime(end, now, "23:59:59.999");
  if (from > to) throw new UsageError(`The range ends (${end}) before it starts (${start}). Swap the two.`);
  return { from, to };
}

function either(names: string, one: string | undefined, other: string | undefined): string | undefined {
  if (one !== undefined && other !== undefined) throw new UsageError(`${names} mean the same. Give one of them.`);
  return one ?? other;
}

/** Without a zone a time is UTC, as the table prints it. */
function parseTime(text: string, now: number, timeOfDay: string): number {
  const age = secondsIn(text);
  if (age !== undefined) return now - age * 1000;
  const [, day, clock = timeOfDay, zone = "Z"] = ABSOLUTE.exec(text) ?? [];
  const time = Date.parse(`${day}T${clock}${zone}`);
  // Date.parse rolls 30 February over into March.
  if (day && !Number.isNaN(time) && new Date(day).toISOString().startsWith(day)) return time;
  throw new UsageError(
    `"${text}" is not a time. Give 2027-01-05, 2027-01-05T09:30:00Z, or an age: 90s, 15m, 2h, 7d, 1w.`,
  );
}
