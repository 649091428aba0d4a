import { closeSync, constants, openSync, readSync } from "node:fs";
import { attempt } from "../../../system/errors.ts";
import { decode } from "../../../system/files/decode.ts";
import type { Git } from "../../../system/git/git.ts";
import { type Fingerprint, fingerprint, LINE_FIELDS, NO_TEXT } from "./fingerprint.ts";
import type { Version } from "./history.ts";
import type { TreeFile } from "./tree.ts";

export const MAX_FILE_BYTES = 8 * 1024 * 1024;
export const MAX_BYTES = 64 * 1024 * 1024;
export const MAX_LINES = 1_000_000;
/** A value takes as much memory as this many lines. */
const LINES_PER_VALUE = 10;
const SNIFF_BYTES = 4096;

/** One pass takes the fingerprints of a project's files until the bound is reached. It reads only what has changed. */
export class PrintPass {
  /** This maps the stamp of each file, and the id of each version, to its fingerprint. */
  readonly prints = new Map<string, Fingerprint>();
  /** These are the files and versions that did not fit. */
  readonly leftOut: (TreeFile | Version)[] = [];
  readonly #known: ReadonlyMap<string, Fingerprint>;
  readonly #byDigest = new Map<string, Fingerprint>();
  readonly #key: Buffer;
  readonly #pace: () => Promise<void>;
  #bytes = 0;
  #lines = 0;

  constructor(known: ReadonlyMap<string, Fingerprint>, key: Buffer, pace: () => Promise<void>) {
    this.#known = known;
    this.#key = key;
    this.#pace = pace;
  }

  async ofFile(file: TreeFile): Promise<Fingerprint | undefined> {
    const { path, size, stamp } = file;
    await this.#pace();
    const name = `${path}\0${stamp}`;
    const known = this.#known.get(name);
    if (known === NO_TEXT) return this.#keep(name, size, known);
    const fits = this.#fits(size);
    // A large file that is not text is no loss.
    if (!fits && size > MAX_FILE_BYTES && readText(path, SNIFF_BYTES) === undefined)
      return this.#keep(name, size, NO_TEXT);
    if (fits) return this.#keep(name, size, known ?? (await this.#take(path, readText(path, size))));
    this.leftOut.push(file);
    return undefined;
  }

  /** Adds the fingerprints of these versions to `prints`. It throws if git fails. */
  async ofVersions(git: Git, versions: readonly Version[]): Promise<void> {
    const unread = new Map<string, Version>();
    let planned = 0;
    for (const version of versions) {
      const { id, size } = version;
      const known = this.#known.get(id);
      if (this.prints.has(id)) continue;
      if (known !== NO_TEXT && (size > MAX_FILE_BYTES || !this.#fits(planned + size, MAX_BYTES)))
        this.leftOut.push(version);
      else if (known) this.#keep(id, size, known);
      else {
        unread.set(id, version);
        planned += size;
      }
    }
    for await (const { id, bytes } of git.blobs([...unread.keys()])) {
      if (this.#lines >= MAX_LINES) break;
      this.#keep(id, bytes.length, await this.#take(unread.get(id)?.path ?? "", decode(bytes)?.text));
      unread.delete(id);
    }
    for (const version of unread.values()) this.leftOut.push(version);
  }

  #fits(size: number, largest: number = MAX_FILE_BYTES): boolean {
    return size <= largest && this.#bytes + size <= MAX_BYTES && this.#lines < MAX_LINES;
  }

  async #take(path: string, text: string | undefined): Promise<Fingerprint> {
    return text ? fingerprint(path, text, this.#key, this.#pace, this.#byDigest) : NO_TEXT;
  }

  #keep(name: string, size: number, print: Fingerprint): Fingerprint {
    this.prints.set(name, print);
    this.#bytes += print === NO_TEXT ? 0 : size;
    if (!this.#byDigest.has(print.digest))
      this.#lines += print.lines.length / LINE_FIELDS + print.values.length * LINES_PER_VALUE;
    this.#byDigest.set(print.digest, print);
    return print;
  }
}

/** Returns the text of a file's first `size` bytes, if it has any. It does not wait on a pipe that took its place. */
export function readText(path: string, size: number): string | undefined {
  return attempt(() => {
    const descriptor = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
    try {
      const read = (length: number): string | undefined => {
        const bytes = Buffer.allocUnsafe(length);
        return decode(bytes.subarray(0, readSync(descriptor, bytes, 0, length, 0)))?.text;
      };
      return size > 16 * SNIFF_BYTES && read(SNIFF_BYTES) === undefined ? undefined : read(size);
    } finally {
      closeSync(descriptor);
    }
  });
}
