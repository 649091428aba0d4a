/** Entries that one file was the first to hold. */
interface Run {
  readonly from: number;
  /** The start of each entry's hash. */
  readonly prints: number[];
}

export type Sighting = "new" | "repeat" | "rival";

/**
 * Tells the entries that an earlier file held.
 * It goes by hash, so that a rewritten history cannot hide behind its origin.
 */
export class Repeats {
  readonly #runs = new Map<string, Run[]>();

  /** For one file, whose entries come in order. A rival has the place of an earlier entry, and other content. */
  begin(origin: string): (seq: number, hash: string) => Sighting {
    const earlier = this.#runs.get(origin) ?? [];
    let own: Run | undefined;
    return (seq, hash) => {
      const print = Number.parseInt(hash.slice(0, 13), 16);
      if (!own && earlier.some(({ from, prints }) => prints[seq - from] === print)) return "repeat";
      const rival = !own && earlier.some(({ from, prints }) => seq >= from && seq < from + prints.length);
      if (!own) {
        own = { from: seq, prints: [] };
        this.#runs.set(origin, [...earlier, own]);
      }
      own.prints.push(print);
      return rival ? "rival" : "new";
    };
  }
}
