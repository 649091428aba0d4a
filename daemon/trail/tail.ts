import { createHash } from "node:crypto";
import { fdatasyncSync, fstatSync, ftruncateSync, readSync, writeSync } from "node:fs";
import { basename } from "node:path";
import { EMPTY_HEAD, type Head, MAX_LINE_BYTES, readLink, trimLine } from "../../protocol/trail/line.ts";
import { writeDurably } from "./durable.ts";

const LF = 0x0a;

/** The file is not the trail that was written. The message is a clause. */
export class TrailDamaged extends Error {}

export interface Fragment {
  readonly file: string;
  readonly bytes: number;
  readonly sha256: string;
}

export interface Tail {
  readonly head: Head;
  /** Where the last whole entry ends, its line end included if it has one. */
  readonly end: number;
  readonly terminated: boolean;
  /** What follows that entry: blank lines, or the start of a line that was never finished. */
  readonly rest: Buffer;
}

/** Finds the last whole entry by reading only the end of the file. */
export function readTail(descriptor: number): Tail {
  const { size } = fstatSync(descriptor);
  const offset = Math.max(0, size - 2 * MAX_LINE_BYTES - 2);
  const bytes = Buffer.allocUnsafe(size - offset);
  readSync(descriptor, bytes, 0, bytes.length, offset);

  for (let end = bytes.length; end > 0; ) {
    const terminated = bytes[end - 1] === LF;
    const stop = terminated ? end - 1 : end;
    const start = stop === 0 ? 0 : bytes.lastIndexOf(LF, stop - 1) + 1;
    const line = trimLine(bytes.subarray(start, stop), offset + start === 0);
    const link = readLink(line);
    if (typeof link !== "string") return { head: link, end: offset + end, terminated, rest: bytes.subarray(end) };
    // A crash tears only a line that has no line end yet. Anything else was done to the file.
    if (terminated && line.length > 0) throw new TrailDamaged("its last line is not an intact entry");
    end = start;
  }
  if (offset > 0) throw new TrailDamaged("its end holds no intact entry");
  return { head: EMPTY_HEAD, end: 0, terminated: true, rest: bytes };
}

/** Makes the file end with its last whole entry and a line end. A torn line is saved beside it first. */
export function mendTail(descriptor: number, path: string, tail: Tail): Fragment | undefined {
  if (tail.terminated && tail.rest.length === 0) return undefined;
  let fragment: Fragment | undefined;
  if (tail.rest.toString().trim() !== "") {
    const sha256 = createHash("sha256").update(tail.rest).digest("hex");
    const aside = `${path}.torn-${tail.head.seq + 1}-${sha256.slice(0, 8)}`;
    writeDurably(aside, tail.rest);
    fragment = { file: basename(aside), bytes: tail.rest.length, sha256 };
  }
  ftruncateSync(descriptor, tail.end);
  if (!tail.terminated) writeSync(descriptor, "\n");
  fdatasyncSync(descriptor);
  return fragment;
}
