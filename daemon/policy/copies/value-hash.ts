import { memoize } from "../../../system/memoize.ts";

/** A text is sampled in blocks of this many characters, which is one 32-bit read. */
const BLOCK = 4;
/** A value's opening is this long. Wherever it stands in a text, one whole block lies inside it. */
export const MIN_VALUE_LENGTH = 2 * BLOCK;

/** These are the keyed hashes by which a value is found. */
export interface ValuePrint {
  /** This has the hash of each block that can be the first whole one in the value. */
  readonly blocks: readonly number[];
  readonly opening: number;
  readonly length: number;
  readonly hash: number;
}

/** This class makes the keyed hashes of values. */
export class ValueHasher {
  static readonly of: (key: Buffer) => ValueHasher = memoize((key: Buffer) => new ValueHasher(key));
  readonly #seeds: readonly [number, number];

  constructor(key: Buffer) {
    this.#seeds = [key.readInt32LE(8), key.readInt32LE(12)];
  }

  print(value: string): ValuePrint {
    const bytes = lowBytes(value);
    const blocks = Array.from({ length: BLOCK }, (_, at) => blockHash(bytes, at, this.#seeds[0]));
    return { blocks, opening: this.#opening(bytes, 0), length: value.length, hash: this.whole(value) };
  }

  /** Returns each position in `text` at which a value with a known block may begin, in order. */
  openingsIn(text: string, blocks: { mayHave(block: number): boolean }): { start: number; opening: number }[] {
    const found: { start: number; opening: number }[] = [];
    const bytes = lowBytes(text);
    const [seed] = this.#seeds;
    const lastStart = text.length - MIN_VALUE_LENGTH;
    for (let at = 0; at < lastStart + BLOCK; at += BLOCK) {
      if (!blocks.mayHave(blockHash(bytes, at, seed))) continue;
      for (let start = Math.max(0, at - BLOCK + 1); start <= Math.min(at, lastStart); start++)
        found.push({ start, opening: this.#opening(bytes, start) });
    }
    return found;
  }

  /** Returns a hash of 52 bits. */
  whole(value: string): number {
    let [high, low] = this.#seeds;
    for (let at = 0; at < value.length; at++) {
      high = Math.imul(high ^ value.charCodeAt(at), 0x9e3779b1);
      high ^= high >>> 15;
      low = Math.imul(low + value.charCodeAt(at), 0x85ebca6b);
      low ^= low >>> 13;
    }
    return (high >>> 12) * 2 ** 32 + (low >>> 0);
  }

  #opening(bytes: DataView, start: number): number {
    return blockHash(bytes, start + BLOCK, blockHash(bytes, start, this.#seeds[1]));
  }
}

/** A block's hash needs only each character's low byte. */
function lowBytes(text: string): DataView {
  const { buffer, byteOffset, length } = Buffer.from(text, "latin1");
  return new DataView(buffer, byteOffset, length);
}

function blockHash(bytes: DataView, at: number, seed: number): number {
  return Math.imul(bytes.getInt32(at, true) ^ seed, 0x9e3779b1);
}
