import type { Entry } from "../../../../protocol/trail/entries.ts";
import type { VerifierKey } from "../../../../protocol/trail/key.ts";
import type { Period } from "../../../../protocol/trail/verify/period.ts";
import { TrailReader } from "../../../../protocol/trail/verify/reader.ts";
import { verifyTrail } from "../../../../protocol/trail/verify/verify.ts";
import { Walk } from "../../../../protocol/trail/verify/walk.ts";
import { oneLine } from "../../../../protocol/trail/wording/fields.ts";
import { originOf } from "../../../../protocol/trail/wording/summary.ts";
import { EXIT, UsageError } from "../../../../system/exit.ts";
import { canReadTwice } from "../read.ts";
import type { Selection } from "../selection.ts";
import type { Repeats } from "./repeats.ts";
import { countedAt, type Tally } from "./tally.ts";

export type TrailState = "verified" | "consistent" | "unsigned" | "disagrees" | "broken" | "unreadable";

export interface ScannedTrail {
  readonly file: string;
  readonly origin: string;
  readonly standing: TrailState;
  readonly exitCode: number;
  /** This counts the entries before the first bad line. */
  readonly entries: number;
  readonly reason: string;
  /** This is the seq of the first entry that differs from an earlier file's of the same origin. */
  readonly divergesAt?: number | undefined;
}

export interface ScanOptions {
  readonly keys: readonly VerifierKey[];
  readonly selection: Selection;
  readonly tally: Tally;
  readonly repeats: Repeats | undefined;
  readonly period: Period | undefined;
}

/** Verifies a trail and tallies it in one pass, so that the result is about the entries that were counted. */
export async function scanTrail(
  file: string,
  index: number,
  { keys, selection, tally, repeats, period }: ScanOptions,
): Promise<ScannedTrail> {
  const read = { file, origin: "", entries: 0, divergesAt: undefined as number | undefined };
  let classify: ReturnType<Repeats["begin"]> | undefined;
  const onLine = (bytes: Buffer, seq: number): void => {
    const line = bytes.toString();
    const entry: Entry = JSON.parse(line);
    if (seq === 1) {
      read.origin = oneLine(originOf(entry), 100);
      tally.beginTrail(read.origin);
    }
    read.entries = seq;
    classify ??= repeats?.begin(read.origin);
    const occurrence = classify?.(seq, line.slice(-66));
    if (occurrence === "rival") read.divergesAt = seq;
    const listed = selection.selects(entry);
    if (period && !isWithin(period, countedAt(entry))) return;
    if (occurrence === "repeat") tally.repeated++;
    else tally.add(index, seq, line, entry, listed);
  };
  try {
    const key = await keyFor(file, keys);
    const result = await verifyTrail(file, { key, onLine });
    const as = (standing: TrailState, reason: string): ScannedTrail => ({
      ...read,
      standing,
      exitCode: result.exitCode,
      reason,
    });
    if (!result.intact) return as("broken", `Line ${result.line} is bad: ${result.reason}. The rest is not counted.`);
    if (result.exitCode !== EXIT.ok) return as("disagrees", result.reason ?? "");
    if (key) return as("verified", "A checkpoint signed by a key that was given covers every entry.");
    const signed = result.checkpoint?.size ?? 0;
    if (signed === 0) return as("unsigned", "With no checkpoint, a cut tail or a rewritten history would not show.");
    const rest = signed < result.entries ? ` Nothing signs the entries after ${signed}.` : "";
    return as("consistent", `It agrees with its own checkpoint. Whose key signed was not checked: pass --key.${rest}`);
  } catch (error) {
    if (!(error instanceof UsageError)) throw error;
    return { ...read, standing: "unreadable", exitCode: EXIT.unusable, reason: error.message };
  }
}

function isWithin({ from, to }: Period, time: number | undefined): boolean {
  return time !== undefined && from <= time && time <= to;
}

/** Picks the key that the trail names. If it names none of `keys`, any of them will do to fail it. */
export async function keyFor(file: string, keys: readonly VerifierKey[]): Promise<VerifierKey | undefined> {
  if (keys.length < 2 || !canReadTwice(file)) return keys[0];
  const reader = await TrailReader.open(file);
  try {
    const walk = new Walk(file, reader, {});
    await walk.advance(1);
    return keys.find(({ text }) => text === walk.genesis?.key) ?? keys[0];
  } finally {
    await reader.close();
  }
}
