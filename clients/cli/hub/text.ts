import type { ReplyOf } from "../../../protocol/hub/api/index.ts";
import { formatDuration } from "../../../system/duration.ts";
import { UsageError } from "../../../system/exit.ts";

/** Reads a flag that takes a whole number, if it was given. */
export function wholeNumber(flag: string, text: string | undefined, most: number): number | undefined {
  if (text === undefined) return undefined;
  const value = /^\d+%?$/.test(text) ? Number.parseInt(text, 10) : 0;
  if (value < 1 || value > most) throw new UsageError(`${flag} must be a whole number from 1 to ${most}.`);
  return value;
}

/** Keeps an install's or a person's text on one line, so that it cannot pass for another row. */
export function cell(text: string | number | null): string {
  return text === null || text === "" ? "-" : String(text).replace(/\s+/g, " ");
}

export function minute(time: string | null): string {
  return time === null ? "-" : time.slice(0, 16).replace("T", " ");
}

export function dollars(usd: number): string {
  return `$${usd.toFixed(usd === 0 || usd >= 0.1 ? 2 : 4)}`;
}

export function describeRollout({ name, version, percent, halted }: ReplyOf<"POST /api/rollout">): string {
  const share = percent === 100 ? "every install" : `${percent}% of installs`;
  return halted
    ? `Version ${version} of "${name}" is halted. Installs that hold it keep it; to go back, publish the old text as version ${version + 1}.`
    : `Version ${version} of "${name}" goes to ${share}.`;
}

export function describeWish({ rule, secs, usd }: ReplyOf<"POST /api/exceptions/:id/approve">): string {
  return usd === null ? `${cell(rule)} for ${formatDuration(secs ?? 0)}` : `${dollars(usd)} more this month`;
}
