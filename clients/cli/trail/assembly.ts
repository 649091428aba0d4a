import { EXIT } from "../../../protocol/exit.ts";
import { parseCheckpoint } from "../../../protocol/trail/checkpoint.ts";
import { readLink } from "../../../protocol/trail/line.ts";
import { Failure } from "../failure.ts";

const MAX_EARLY_BYTES = 256 * 1024 * 1024;

/** Puts one trail's shipped records back in order, whatever their order and however often each came. */
export class Assembly {
  duplicates = 0;
  /** The largest, so that entries missing from the end show against it. */
  checkpoint: { readonly size: number; readonly text: string } | undefined;
  readonly #write: (line: string) => void;
  /** The start of each entry's hash: enough to tell a repeat from a rival. The verifier judges the chain. */
  readonly #seen = new Map<number, number>();
  readonly #early = new Map<number, string>();
  #earlyBytes = 0;
  #next = 1;

  constructor(write: (line: string) => void) {
    this.#write = write;
  }

  get entries(): number {
    return this.#next - 1;
  }

  addCheckpoint(text: string): void {
    const size = parseCheckpoint(text)?.size;
    if (size === undefined) throw new Failure("The collector holds a checkpoint that cannot be read.", EXIT.checkpoint);
    if (size > (this.checkpoint?.size ?? 0)) this.checkpoint = { size, text };
  }

  addEntry(line: string): void {
    const link = readLink(Buffer.from(line));
    if (typeof link === "string") throw new Failure(`The collector holds a damaged entry: ${link}.`, EXIT.refused);
    const print = Number.parseInt(link.hash.slice(0, 13), 16);
    const known = this.#seen.get(link.seq);
    if (known === print) this.duplicates++;
    else if (known !== undefined)
      throw new Failure(
        `The collector holds two different entries ${link.seq}, so the history was written again.`,
        EXIT.refused,
      );
    else this.#place(link.seq, print, line);
  }

  /** Throws if entries are missing before some that arrived. */
  finish(): void {
    if (this.#early.size > 0) throw this.#gap();
  }

  #place(seq: number, print: number, line: string): void {
    this.#seen.set(seq, print);
    this.#early.set(seq, line);
    this.#earlyBytes += line.length;
    for (let next = this.#early.get(this.#next); next !== undefined; next = this.#early.get(this.#next)) {
      this.#write(next);
      this.#earlyBytes -= next.length;
      this.#early.delete(this.#next++);
    }
    if (this.#earlyBytes > MAX_EARLY_BYTES) throw this.#gap();
  }

  #gap(): Failure {
    const fix = "Give every file, oldest first, or run `garrison trail ship --all` on that install.";
    return new Failure(`Entry ${this.#next} is missing, and later ones are there. ${fix}`, EXIT.refused);
  }
}
