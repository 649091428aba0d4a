import { createReadStream } from "node:fs";
import { Unusable } from "../exit.ts";
import { LineSplitter } from "../lines.ts";
import { causeOf } from "../system-error.ts";
import { EMPTY_HEAD, FORMAT, gapBetween, type Head, MAX_LINE_BYTES, readLink, trimLine } from "./line.ts";

export type Verification =
  | { readonly intact: true; readonly entries: number; readonly chainHead: string }
  | { readonly intact: false; readonly line: number; readonly reason: string };

/** Walks the hash chain of a trail file in constant memory. */
export async function verifyTrail(path: string): Promise<Verification> {
  let head: Head = EMPTY_HEAD;
  let blank = false;
  let fault: string | undefined;
  const check = (raw: Buffer): string | undefined => {
    const line = trimLine(raw, head.seq === 0);
    if (line.length === 0) {
      blank = true;
      return undefined;
    }
    if (blank) return "it is blank, and entries follow it";
    const link = readLink(line);
    if (typeof link === "string") return link;
    const problem = gapBetween(head, link) ?? (link.seq === 1 ? genesisFault(line, path) : undefined);
    if (problem === undefined) head = link;
    return problem;
  };
  const lines = new LineSplitter(MAX_LINE_BYTES, {
    line: (raw) => {
      fault ??= check(raw);
    },
    tooLong: () => {
      fault ??= "it is longer than the limit of 1 MiB";
    },
  });
  try {
    for await (const chunk of createReadStream(path)) {
      lines.push(chunk);
      if (fault !== undefined) break;
    }
  } catch (error) {
    throw error instanceof Unusable ? error : new Unusable(`Cannot read ${path}: ${causeOf(error)}. Check the path.`);
  }
  lines.end();
  if (fault !== undefined) return { intact: false, line: head.seq + 1, reason: fault };
  if (head.seq === 0) throw new Unusable(`${path} is empty, so it proves nothing. Check the path.`);
  return { intact: true, entries: head.seq, chainHead: head.hash };
}

function genesisFault(line: Buffer, path: string): string | undefined {
  let entry: { kind?: unknown; format?: unknown };
  try {
    entry = JSON.parse(line.toString());
  } catch {
    return "it is not valid JSON";
  }
  if (entry.kind !== "genesis") return "the first entry is not a genesis entry";
  if (entry.format !== FORMAT) throw new Unusable(`${path} is not in trail format ${FORMAT}. Upgrade Garrison.`);
  return undefined;
}
