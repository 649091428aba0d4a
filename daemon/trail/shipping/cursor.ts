import { gapBetween, type Head, readLink } from "../../../protocol/trail/line.ts";
import { fieldsOf } from "../../../protocol/trail/otlp.ts";
import { failureOf } from "../../store/database.ts";
import type { StoredValue } from "../../store/stored-value.ts";
import { type ChainState, TrailDamaged } from "../chain.ts";
import { type Line, readLineAt, readLines } from "../read-lines.ts";

const BATCH_BYTES = 256 * 1024;

/** This is the position just past an entry. */
interface FilePosition {
  readonly seq: number;
  readonly bytes: number;
}

export interface Position extends FilePosition {
  /** This identifies the collector and the trail. Another of either starts from the first entry. */
  readonly route: string;
  /** This is how far the collector had the trail before it was asked for again. The lag counts from there. */
  readonly reached?: FilePosition | undefined;
  /** These are records that the collector took and then dropped. */
  readonly rejected: number;
}

export interface Batch extends FilePosition {
  readonly lines: readonly string[];
}

/**
 * This is how far the trail has been shipped. It is stored after the collector has answered, so a crash only repeats
 * entries.
 */
export class Cursor {
  readonly #path: string;
  readonly #stored: StoredValue<Position>;
  #position: Position;
  #oldest: number | undefined;

  constructor(path: string, stored: StoredValue<Position>) {
    this.#path = path;
    this.#stored = stored;
    this.#position = stored.get() ?? { route: "", seq: 0, bytes: 0, rejected: 0 };
  }

  get position(): Position {
    return this.#position;
  }

  /** Returns the time of the first entry that was never shipped, apart from totals of completions. */
  get oldest(): number | undefined {
    return this.#oldest;
  }

  /** Finds the cursor's position in the trail that ends at `signed`. */
  async locate(route: string, signed: ChainState): Promise<void> {
    if (route !== this.#position.route || this.#furthest().seq > signed.head.seq)
      this.#position = { route, seq: 0, bytes: 0, rejected: 0 };
    let next = await this.#lineAt(this.#position, signed);
    if (next) this.#position = { ...this.#position, bytes: next.start };
    const { reached } = this.#position;
    if (reached && reached.seq > this.#position.seq) {
      next = await this.#lineAt(reached, signed);
      if (next) this.#position = { ...this.#position, reached: { seq: reached.seq, bytes: next.start } };
    }
    this.#oldest = next && (await this.#firstDue(next, signed));
  }

  /**
   * Reads the next batch, which is small so that encoding it never holds up a request. It ends before a damaged line,
   * and throws if that is next.
   */
  async read(signed: Head, most: number): Promise<Batch> {
    const { seq, bytes: start } = this.#position;
    const taken: Line[] = [];
    let head: Head | undefined;
    for await (const line of readLines(this.#path, start)) {
      const link = readLink(line.bytes);
      if (typeof link === "string" || link.seq !== seq + taken.length + 1) break;
      // A line that was edited and hashed again shows only against the next, or against the checkpoint.
      if (head && gapBetween(head, link)) {
        taken.pop();
        break;
      }
      if (taken.length >= most || line.start - start >= BATCH_BYTES) break;
      if (link.seq === signed.seq && link.hash !== signed.hash) break;
      taken.push(line);
      head = link;
      if (link.seq === signed.seq) break;
    }
    const last = taken.at(-1);
    if (!last) throw new TrailDamaged(`its chain is broken at line ${seq + 1}`);
    return { lines: taken.map(({ bytes }) => bytes.toString()), seq: seq + taken.length, bytes: last.end };
  }

  advance({ seq, bytes }: Batch, rejected: number): void {
    this.#store({ ...this.#position, seq, bytes, rejected: this.#position.rejected + rejected });
  }

  /** Goes to where the receiver says that it has got. `locate` then finds that place in the file. */
  moveTo(route: string, seq: number): void {
    if (route !== this.#position.route || seq !== this.#position.seq)
      this.#store({ route, seq, bytes: 0, rejected: 0 });
  }

  /** Asks for the whole trail again. */
  rewind(): void {
    this.#store({ route: this.#position.route, seq: 0, bytes: 0, rejected: 0, reached: this.#furthest() });
  }

  /** Totals of completions do not count, or someone who only takes completions could not work offline. */
  async #firstDue({ start }: Line, signed: ChainState): Promise<number | undefined> {
    for await (const line of readLines(this.#path, start)) {
      const { kind, time, seq } = fieldsOf(line.bytes.toString());
      if (kind !== "spend") return Date.parse(String(time)) || 0;
      if (seq === signed.head.seq) break;
    }
    return undefined;
  }

  #store(position: Position): void {
    this.#position = position;
    failureOf(() => this.#stored.set(position));
  }

  #furthest(): FilePosition {
    const { seq, bytes, reached } = this.#position;
    return reached && reached.seq > seq ? reached : { seq, bytes };
  }

  async #lineAt({ seq, bytes }: FilePosition, signed: ChainState): Promise<Line | undefined> {
    if (seq >= signed.head.seq) return undefined;
    const line = await readLineAt(this.#path, bytes);
    // A change of line ends moves every line.
    return line?.bytes.toString("latin1", 0, 24).startsWith(`{"seq":${seq + 1},`) ? line : this.#lineAfter(seq);
  }

  async #lineAfter(seq: number): Promise<Line | undefined> {
    let skipped = 0;
    for await (const line of readLines(this.#path, 0)) if (skipped++ === seq) return line;
    return undefined;
  }
}
