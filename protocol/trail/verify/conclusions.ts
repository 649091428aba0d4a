import { moment } from "../../../system/clock.ts";
import type { CheckpointFile } from "./checkpoint-file.ts";
import type { FilterOutcome } from "./filter-tally.ts";
import type { Period } from "./period.ts";
import { ALL_TIME, describePeriod } from "./period.ts";

export interface Conclusions {
  readonly proved: string[];
  readonly unproved: string[];
}

/** Evidence is what agreed with a trail. */
export interface Evidence {
  readonly entries: number;
  readonly checkpoint: CheckpointFile | undefined;
  readonly pinned: boolean;
  readonly earlier: readonly CheckpointFile[];
  /** The witness that was asked for cosigned the checkpoint at this time. */
  readonly witnessedAt?: number | undefined;
}

export function span(first: number, last: number): string {
  return first === last ? `entry ${first}` : `entries ${first} to ${last}`;
}

export function describeChain(entries: number): string {
  return `The hash chain is unbroken over ${span(1, entries)}.`;
}

export function conclusionsOf({ entries, checkpoint, pinned, earlier, witnessedAt }: Evidence): Conclusions {
  const proved = [describeChain(entries)];
  const unproved: string[] = [];
  if (checkpoint?.size) {
    const signer = pinned ? "the key given" : "the key in the trail's first entry";
    proved.push(`A checkpoint of ${checkpoint.origin}, signed by ${signer}, covers ${span(1, checkpoint.size)}.`);
    if (checkpoint.size < entries) {
      unproved.push(`No signature covers ${span(checkpoint.size + 1, entries)}: anyone could have added to the trail.`);
    }
  } else {
    unproved.push("With no checkpoint, a cut tail or a history written again from the start would not show.");
  }
  if (!pinned) unproved.push("Whose trail this is: anyone can make a trail with a key of their own. Pass --key.");
  for (const { path, size } of earlier) proved.push(`The trail extends ${path}: it is unchanged up to entry ${size}.`);
  if (witnessedAt !== undefined) {
    proved.push(
      `The witness given cosigned ${span(1, entries)} at ${moment(witnessedAt)}, as the only history that it saw.`,
    );
    unproved.push("That nothing was added after that time: an older copy would pass.");
  } else if (earlier.length === 0) {
    unproved.push(
      "That this is the latest and only history: an older copy, or one that the key's holder signed again, would pass. " +
        "Keep a checkpoint elsewhere, and pass it to --extends.",
    );
  }
  return { proved, unproved };
}

export function describeUnwitnessed(name: string): string {
  return (
    `The checkpoint has no valid cosignature by ${name}. Use the trail and the checkpoint from \`garrison hub export\`; ` +
    "if these are they, the history was written again."
  );
}

export function describeOutcome(
  { rule, filter, matches, first }: FilterOutcome,
  since: number,
  period: Period = ALL_TIME,
): string {
  const scope = describePeriod(period) + (since > 0 ? ` after entry ${since}` : "");
  if (matches === 0) return `No entry${scope} matches --${rule} ${filter}.`;
  if (matches === 1) return `Entry ${first} matches --${rule} ${filter}.`;
  return `${matches} entries${scope} match --${rule} ${filter}; the first is entry ${first}.`;
}

export function describeBreak(file: string, { line, reason }: { line: number; reason: string }): string {
  return `The chain is broken at line ${line} of ${file}: ${reason}.`;
}
