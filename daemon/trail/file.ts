import {
  accessSync,
  closeSync,
  constants,
  fdatasync,
  fstatSync,
  ftruncateSync,
  openSync,
  statfsSync,
  statSync,
  writeSync,
} from "node:fs";
import { dirname } from "node:path";
import { promisify } from "node:util";
import type { Head } from "../../protocol/trail/line.ts";
import { syncFolder } from "./durable.ts";
import { type Fragment, mendTail, readTail, TrailDamaged } from "./tail.ts";

const MIN_FREE_BYTES = 16 * 1024;

/** The open trail file. It knows its own length, so it notices any other hand. Every method throws on failure. */
export class TrailFile {
  /** The last entry when the file was opened. */
  readonly head: Head;
  /** A torn line that opening moved aside. */
  readonly fragment: Fragment | undefined;
  readonly #path: string;
  readonly #descriptor: number;
  readonly #inode: number;
  #size: number;
  #checkedAt = 0;

  /** With `expected`, the file must exist and end at that entry: it is being opened again after a failure. */
  constructor(path: string, expected: Head | undefined) {
    const create = expected === undefined ? constants.O_CREAT : 0;
    const descriptor = openSync(path, constants.O_RDWR | constants.O_APPEND | create, 0o600);
    try {
      if (!fstatSync(descriptor).isFile()) throw new TrailDamaged("it is not a regular file");
      const tail = readTail(descriptor);
      if (expected && tail.head.hash !== expected.hash) {
        throw new TrailDamaged("it no longer ends with the last entry that was sealed");
      }
      this.fragment = mendTail(descriptor, path, tail);
      if (tail.end === 0) syncFolder(dirname(path));
      this.head = tail.head;
      ({ ino: this.#inode, size: this.#size } = fstatSync(descriptor));
    } catch (error) {
      closeSync(descriptor);
      throw error;
    }
    this.#path = path;
    this.#descriptor = descriptor;
  }

  /** A write to a file that was deleted or replaced would succeed and be lost, so look at the path, not the descriptor. */
  check(): void {
    const { ino, size, ctimeMs } = statSync(this.#path);
    if (ino !== this.#inode) throw new TrailDamaged("it was replaced");
    if (size !== this.#size) throw new TrailDamaged("something else changed its length");
    if (ctimeMs !== this.#checkedAt) accessSync(this.#path, constants.W_OK);
    this.#checkedAt = ctimeMs;
    // Served completions write nothing, so a full disk would otherwise show only at the first refusal.
    const { blocks, bsize, bfree, bavail } = statfsSync(this.#path);
    if (blocks > 0 && bsize * (process.getuid?.() === 0 ? bfree : bavail) < MIN_FREE_BYTES)
      throw new Error("the disk is full");
  }

  /** Resolves once `bytes` are on disk. One call at a time. */
  async append(bytes: Buffer): Promise<void> {
    this.check();
    const before = this.#size;
    try {
      while (this.#size < before + bytes.length) this.#size += writeSync(this.#descriptor, bytes, this.#size - before);
      await promisify(fdatasync)(this.#descriptor);
    } catch (error) {
      // None of these entries was answered as sealed, so taking them back loses nothing.
      if (this.#size > before) ftruncateSync(this.#descriptor, before);
      this.#size = before;
      throw error;
    }
  }

  close(): void {
    closeSync(this.#descriptor);
  }
}
