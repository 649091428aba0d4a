import * as fs from "node:fs";
import { dirname } from "node:path";
import { promisify } from "node:util";
import type { NewEntry } from "../../protocol/trail/entries.ts";
import { formatLine, type Head } from "../../protocol/trail/line.ts";
import { syncFolder } from "../../system/files/durable.ts";
import { type Chain, TrailDamaged, TrailTouched } from "./chain.ts";
import type { Inspection } from "./inspect.ts";

const MIN_FREE_BYTES = 16 * 1024;
const AMPLE_BYTES = 1024 ** 3;
const AMPLE_FOR_MS = 250;

/**
 * This is the open trail file. It knows its length and when it last wrote, so it notices any other writer. Failures
 * throw.
 */
export class TrailFile {
  /** The chain only ever holds entries that are on disk. */
  readonly chain: Chain;
  readonly #path: string;
  readonly #descriptor: number;
  readonly #inode: number;
  #size: number;
  #modifiedAt: number;
  #checkedAt = 0;
  #ampleUntil = 0;

  /** Makes the file end with its last whole entry and a line end. A torn line must have been saved first. */
  constructor(path: string, { chain, unterminated, modifiedAt }: Inspection) {
    const create = chain.head.seq === 0 ? fs.constants.O_CREAT : 0;
    const descriptor = fs.openSync(path, fs.constants.O_WRONLY | fs.constants.O_APPEND | create, 0o600);
    try {
      const { size, mtimeMs } = fs.fstatSync(descriptor);
      if (modifiedAt !== undefined && mtimeMs !== modifiedAt) throw new TrailTouched("it changed while it was read");
      if (size > chain.bytes) fs.ftruncateSync(descriptor, chain.bytes);
      if (unterminated) chain.bytes += fs.writeSync(descriptor, "\n");
      // A daemon that was killed may have left entries unsynced, and they are about to be signed.
      fs.fdatasyncSync(descriptor);
      if (create) syncFolder(dirname(path));
      ({ ino: this.#inode, mtimeMs: this.#modifiedAt } = fs.fstatSync(descriptor));
    } catch (error) {
      fs.closeSync(descriptor);
      throw error;
    }
    this.chain = chain;
    this.#size = chain.bytes;
    this.#path = path;
    this.#descriptor = descriptor;
  }

  /** Throws unless the file can be written. It runs for every completion, so it is one stat call as a rule. */
  check(): void {
    const { ctimeMs } = this.#stat();
    if (ctimeMs !== this.#checkedAt) fs.accessSync(this.#path, fs.constants.W_OK);
    this.#checkedAt = ctimeMs;
    // Served completions write nothing, so a full disk would otherwise show only at the first refusal.
    if (performance.now() < this.#ampleUntil) return;
    const { blocks, bsize, bfree, bavail } = fs.statfsSync(this.#path);
    const free = blocks > 0 ? bsize * (process.getuid?.() === 0 ? bfree : bavail) : AMPLE_BYTES;
    if (free < MIN_FREE_BYTES) throw new Error("the disk is full");
    if (free >= AMPLE_BYTES) this.#ampleUntil = performance.now() + AMPLE_FOR_MS;
  }

  /** Says whether the file is as this writer left it. */
  isUntouched(): boolean {
    try {
      this.#stat();
      return true;
    } catch {
      return false;
    }
  }

  /** Resolves once all the entries are on disk, with one sync. Calls must not overlap. */
  async append(entries: readonly NewEntry[], time: Date): Promise<void> {
    this.check();
    const { chain } = this;
    const added: { head: Head; bytes: Buffer }[] = [];
    for (const fields of entries) {
      const { line, head } = formatLine(added.at(-1)?.head ?? chain.head, time, fields);
      added.push({ head, bytes: Buffer.from(`${line}\n`) });
    }
    const all = Buffer.concat(added.map(({ bytes }) => bytes));
    try {
      while (this.#size < chain.bytes + all.length)
        this.#size += fs.writeSync(this.#descriptor, all, this.#size - chain.bytes);
      this.#noteWrite();
      await promisify(fs.fdatasync)(this.#descriptor);
    } catch (error) {
      // None of these entries was answered as sealed, so taking them back loses nothing.
      if (this.#size > chain.bytes) fs.ftruncateSync(this.#descriptor, chain.bytes);
      this.#size = chain.bytes;
      this.#noteWrite();
      throw error;
    }
    for (const { head, bytes } of added) chain.add(head, chain.bytes + bytes.length);
  }

  close(): void {
    fs.closeSync(this.#descriptor);
  }

  /**
   * A write to a file that was deleted or replaced would succeed and be lost, so look at the path, not the descriptor.
   */
  #stat(): fs.Stats {
    const found = fs.statSync(this.#path, { throwIfNoEntry: false });
    if (found?.ino !== this.#inode) throw new TrailDamaged(found ? "it was replaced" : "it was deleted");
    if (found.size !== this.#size) throw new TrailDamaged("something else changed its length");
    if (found.mtimeMs !== this.#modifiedAt)
      throw new TrailTouched("something else touched it, so it is being read again");
    return found;
  }

  #noteWrite(): void {
    this.#modifiedAt = fs.fstatSync(this.#descriptor).mtimeMs;
  }
}
