import { hash } from "node:crypto";
import { basename } from "node:path";
import type { FieldsOf, NewEntry } from "../../protocol/trail/entries.ts";
import type { VerifierKey } from "../../protocol/trail/key.ts";
import { FORMAT } from "../../protocol/trail/line.ts";
import { writeDurably } from "../../system/files/durable.ts";
import { VERSION } from "../../system/version.ts";
import type { Inspection } from "./inspect.ts";

export function genesis(key: VerifierKey, more: Partial<FieldsOf<"genesis">> = {}): NewEntry {
  return { kind: "genesis", format: FORMAT, key: key.text, version: VERSION, ...more };
}

/** Saves a torn line beside the trail, and gives the entries that say what the inspection found. */
export function noteFindings(path: string, { chain, torn, checkpointLost }: Inspection): NewEntry[] {
  const entries: NewEntry[] = checkpointLost ? [{ kind: "recovery", event: "checkpoint_lost" }] : [];
  if (!torn) return entries;
  const sha256 = hash("sha256", torn);
  const aside = `${path}.torn-${chain.head.seq + 1}-${sha256.slice(0, 8)}`;
  writeDurably(aside, torn);
  return [...entries, { kind: "recovery", event: "torn_line", file: basename(aside), bytes: torn.length, sha256 }];
}
