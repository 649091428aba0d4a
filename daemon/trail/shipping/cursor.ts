import { fieldsOf } from "../../../protocol/otlp.ts";
import { failureOf } from "../../store/database.ts";
import type { Fact } from "../../store/facts.ts";
import type { Mark } from "../chain.ts";
import { type Line, readLineAt, readLines } from "../read-lines.ts";

const BATCH_BYTES = 256 * 1024;

export interface Position {
  /** The collector and the trail. Another of either starts from the first entry. */
  readonly route: string;
  readonly seq: number;
  readonly bytes: number;
  /** Records that the collector took and then dropped. */
  readonly rejected: number;
}

export interface Batch {
  readonly lines: readonly string[];
  readonly seq: number;
  readonly bytes: number;
}

/** How far the trail has been shipped. It is stored after the collector has answered, so a crash only repeats entries. */
export class Cursor {
  readonly #path: string;
  readonly #fact: Fact<Position>;
  #position: Position;
  #oldest: number | undefined;

  constructor(path: string, fact: Fact<Position>) {
    this.#path = path;
    this.#fact = fact;
    this.#position = fact.get() ?? { route: "", seq: 0, bytes: 0, rejected: 0 };
  }

  get position(): Position {
    return this.#position;
  }

  /** The time of the first entry that is not shipped. */
  get oldest(): number | undefined {
    return this.#oldest;
  }

  /** Finds its place in the trail that ends at `signed`. */
  async locate(route: string, signed: Mark): Promise<void> {
    if (route !== this.#position.route || this.#position.seq > signed.head.seq) this.rewind(route);
    const { seq, bytes } = this.#position;
    let next = seq === signed.head.seq ? undefined : await readLineAt(this.#path, bytes);
    if (seq < signed.head.seq && !next?.bytes.toString("latin1", 0, 24).startsWith(`{"seq":${seq + 1},`)) {
      // A change of line ends has moved every line.
      next = await this.#lineAfter(seq);
      this.#position = { ...this.#position, bytes: next?.start ?? bytes };
    }
    this.#oldest = next && (Date.parse(String(fieldsOf(next.bytes.toString()).time)) || 0);
  }

  /** Small, so that encoding it never holds up a request. */
  async read(upTo: number, most: number): Promise<Batch> {
    const lines: string[] = [];
    const { seq, bytes: start } = this.#position;
    let bytes = start;
    for await (const line of readLines(this.#path, start)) {
      if (seq + lines.length >= upTo || lines.length >= most || bytes - start >= BATCH_BYTES) break;
      lines.push(line.bytes.toString());
      bytes = line.end;
    }
    return { lines, seq: seq + lines.length, bytes };
  }

  advance({ seq, bytes }: Batch, rejected: number): void {
    this.#position = { ...this.#position, seq, bytes, rejected: this.#position.rejected + rejected };
    failureOf(() => this.#fact.set(this.#position));
  }

  rewind(route: string = this.#position.route): void {
    this.#position = { route, seq: 0, bytes: 0, rejected: 0 };
  }

  async #lineAfter(seq: number): Promise<Line | undefined> {
    let skipped = 0;
    for await (const line of readLines(this.#path, 0)) if (skipped++ === seq) return line;
    return undefined;
  }
}
