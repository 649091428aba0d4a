import { type Fingerprint, LINE_FIELDS, RUN_WEIGHT } from "./fingerprint.ts";

/** This is an excluded file, and the rule that excludes it. */
export interface Origin {
  readonly path: string;
  readonly rule: string;
}

/** This is the text of an excluded file, or of one of its versions in git. */
export interface Source extends Origin {
  readonly print: Fingerprint;
}

/** This marks a line of a permitted template, in the place of a source. */
const PERMITTED = -1;
/** A filter has at least this many bits for each hash. */
const FILTER_BITS = 8;
const LINES_BETWEEN_PAUSES = 2048;

function pairHash(first: number, second: number): number {
  return Math.imul(first, 0x9e3779b1) ^ second;
}

/**
 * This Bloom filter answers "certainly not" for most hashes, from memory small enough to stay in the processor's cache.
 * A hash's three bits are all in one word, so a question costs one read.
 */
class HashFilter {
  readonly #words: Int32Array;
  readonly #shift: number;

  constructor(count: number) {
    const width = Math.max(11, Math.ceil(Math.log2((count * FILTER_BITS) / 32 + 1)));
    this.#words = new Int32Array(2 ** width);
    this.#shift = 32 - width;
  }

  add(hash: number): void {
    const word = hash >>> this.#shift;
    this.#words[word] = (this.#words[word] ?? 0) | bitsOf(hash);
  }

  mayHave(hash: number): boolean {
    const bits = bitsOf(hash);
    return ((this.#words[hash >>> this.#shift] ?? 0) & bits) === bits;
  }
}

function bitsOf(hash: number): number {
  const mixed = Math.imul(hash, 0x85ebca6b);
  return (1 << (mixed >>> 27)) | (1 << ((mixed >>> 22) & 31)) | (1 << ((mixed >>> 17) & 31));
}

/** This class looks up the hashes of a project's excluded text. It does not change once it is built. */
export class HashTable {
  readonly leastRunWeight: number;
  /** This holds the blocks with which values begin. */
  readonly blocks: HashFilter;
  /** This maps the opening of a value to the lengths of the values that have it, longest first. */
  readonly lengths = new Map<number, number[]>();
  readonly values = new Map<number, Source>();
  readonly #tails: HashFilter;
  readonly #pairs: HashFilter;
  readonly #sources: readonly Source[];
  /** A `Map` would take five times the memory, so this is open addressing. A slot is half a hash, and an entry. */
  readonly #slots: Int32Array;
  readonly #mask: number;

  private constructor(sources: readonly Source[], prints: readonly Fingerprint[]) {
    const lines = prints.reduce((sum, print) => sum + print.lines.length / LINE_FIELDS, 0);
    const size = 2 ** Math.ceil(Math.log2(lines * 1.5 + 2));
    this.#sources = sources;
    this.#slots = new Int32Array(2 * size);
    this.#mask = size - 1;
    this.leastRunWeight = prints.reduce((least, print) => Math.min(least, print.runWeight), RUN_WEIGHT);
    this.#tails = new HashFilter(lines);
    this.#pairs = new HashFilter(4 * lines);
    this.blocks = new HashFilter(16 * prints.reduce((sum, print) => sum + print.values.length, 0));
  }

  /** A line that several sources have belongs to the first. One that a template has belongs to none. */
  static async build(
    all: readonly Source[],
    templates: readonly Fingerprint[],
    pace: () => Promise<void>,
  ): Promise<HashTable> {
    const seen = new Set<string>();
    const sources = all.filter(({ print }) => !seen.has(print.digest) && seen.add(print.digest));
    const table = new HashTable(sources, [...templates, ...sources.map(({ print }) => print)]);
    const permitted = new Set(templates.flatMap(({ values }) => values.map(({ hash }) => hash)));
    for (const print of templates) await table.#addLines(print, PERMITTED, pace);
    for (const [number, source] of sources.entries()) {
      await table.#addLines(source.print, number, pace);
      for (const { blocks, opening, length, hash } of source.print.values) {
        if (permitted.has(hash) || table.values.has(hash)) continue;
        const lengths = new Set(table.lengths.get(opening)).add(length);
        table.lengths.set(
          opening,
          [...lengths].sort((one, other) => other - one),
        );
        for (const block of blocks) table.blocks.add(block);
        table.values.set(hash, source);
      }
    }
    return table;
  }

  get empty(): boolean {
    return this.#sources.length === 0;
  }

  /** Most lines can be passed over by the hash of their tail alone. A line shorter than a tail is its own. */
  mayEndIn(tail: number): boolean {
    return this.#tails.mayHave(tail);
  }

  /** Returns the entry of a line, which is 0 if it is unknown. */
  entry(high: number, low: number): number {
    return this.#slots[this.#slotOf(high, low) + 1] ?? 0;
  }

  /** Says whether some file has these two lines in a row, given the low halves of their hashes. It is seldom wrong. */
  follows(first: number, second: number): boolean {
    return this.#pairs.mayHave(pairHash(first, second));
  }

  /** Returns nothing for a template's line. */
  sourceOf(entry: number): Source | undefined {
    return entry > 0 ? this.#sources[(entry >> 1) - 1] : undefined;
  }

  /** Says whether the line is particular to its file, as an import or `PORT=3000` is not. */
  isTelling(entry: number): boolean {
    return entry > 0 && (entry & 1) === 1;
  }

  async #addLines({ lines }: Fingerprint, source: number, pace: () => Promise<void>): Promise<void> {
    for (let at = 0; at < lines.length; at += LINE_FIELDS) {
      if (at % (LINES_BETWEEN_PAUSES * LINE_FIELDS) === 0) await pace();
      const high = lines[at] ?? 0;
      const low = lines[at + 1] ?? 0;
      if (at > 0) this.#pairs.add(pairHash(lines[at + 1 - LINE_FIELDS] ?? 0, low));
      const slot = this.#slotOf(high, low);
      if (this.#slots[slot + 1] !== 0) continue;
      this.#slots[slot] = low;
      this.#slots[slot + 1] = source === PERMITTED ? PERMITTED : 2 * (source + 1) + (lines[at + 3] ?? 0);
      this.#tails.add(lines[at + 2] || high);
    }
  }

  #slotOf(high: number, low: number): number {
    let slot = high & this.#mask;
    while (this.#slots[2 * slot + 1] !== 0 && this.#slots[2 * slot] !== low) slot = (slot + 1) & this.#mask;
    return 2 * slot;
  }
}
