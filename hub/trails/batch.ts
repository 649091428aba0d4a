import type { KeyObject } from "node:crypto";
import { type HubRequest, MAX_SYNC_ENTRIES } from "../../protocol/hub/calls.ts";
import { type Checkpoint, isCheckpointOf, parseCheckpoint } from "../../protocol/trail/checkpoint.ts";
import type { Entry } from "../../protocol/trail/entries.ts";
import { type VerifierKey, verifierKey } from "../../protocol/trail/key.ts";
import { EMPTY_HEAD, FORMAT, gapBetween, type Link, MAX_LINE_BYTES, readLink } from "../../protocol/trail/line.ts";
import { signatureLine, signaturesBy } from "../../protocol/trail/note.ts";
import { parseEntry } from "../../protocol/trail/parse.ts";

const MAX_ORIGIN_LENGTH = 100;

export interface Line extends Link {
  readonly text: string;
  readonly entry: Entry;
}

/** A batch is what one sync brings of a trail. It agrees with itself, and has yet to be held against the hub's copy. */
export interface Batch {
  readonly key: VerifierKey;
  readonly checkpoint: Checkpoint;
  /** This is the checkpoint with the install's signature and no other. */
  readonly signed: string;
  readonly lines: readonly Line[];
}

/** Checks a checkpoint and every line. A string says what is wrong. */
export function readBatch(sent: NonNullable<HubRequest<"sync">["trail"]>, publicKey: KeyObject): Batch | string {
  const checkpoint = parseCheckpoint(sent.checkpoint);
  if (!checkpoint || checkpoint.origin.length > MAX_ORIGIN_LENGTH || !/^garrison\/\w+\/\d+$/.test(checkpoint.origin))
    return "The checkpoint is not one of a Garrison trail.";
  const key = verifierKey(checkpoint.origin, publicKey);
  const [signature] = signaturesBy(checkpoint.note, key);
  if (!signature || !isCheckpointOf(checkpoint, key)) return "The checkpoint is not signed by this install's key.";

  const texts = sent.lines === "" ? [] : sent.lines.toWellFormed().split("\n", MAX_SYNC_ENTRIES + 1);
  if (texts.length > MAX_SYNC_ENTRIES) return `A sync may carry at most ${MAX_SYNC_ENTRIES} entries.`;
  const lines: Line[] = [];
  for (const text of texts) {
    const line = readLine(text, lines.at(-1), key);
    if (typeof line === "string") return `Line ${lines.length + 1} of those sent is not valid: ${line}.`;
    if (line.seq > checkpoint.size) return `The checkpoint does not cover entry ${line.seq}.`;
    lines.push(line);
  }
  return { key, checkpoint, signed: `${checkpoint.note.text}\n${signatureLine(key, signature)}`, lines };
}

function readLine(text: string, before: Line | undefined, key: VerifierKey): Line | string {
  const bytes = Buffer.from(text);
  if (bytes.length > MAX_LINE_BYTES) return "it is longer than the limit of 1 MiB";
  const link = readLink(bytes);
  if (typeof link === "string") return link;
  const head = before ?? (link.seq === 1 ? EMPTY_HEAD : undefined);
  const entry = (head && gapBetween(head, link)) ?? parseEntry(bytes);
  if (typeof entry === "string") return entry;
  if (link.seq === 1 && (entry.kind !== "genesis" || entry.format !== FORMAT || entry.key !== key.text))
    return "it is not the genesis of a trail in format 1 with this install's key";
  return { seq: link.seq, prev: link.prev, hash: link.hash, text, entry };
}
