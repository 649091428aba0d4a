/** Text is searched in pieces of this many characters, an even number. */
const PIECE = 16_384;
/** A slot is the top ten bits of a product. */
const SHIFT = 22;
/** No three bytes make this. */
const VACANT = -1;

export type AnchorSearch = (text: string, visit: (anchor: string, at: number) => void) => void;

/** The first three bytes of every anchor, each in a slot of its own. */
interface Openings {
  readonly slots: Int32Array;
  readonly multiplier: number;
}

/**
 * Visits every occurrence, in order, of ASCII literals of three or more characters.
 * Each offset costs one look into a table of 4 KiB, and ordinary code almost never gets further. That is several times
 * faster than a regular expression of the literals.
 */
export function anchorSearch(anchors: readonly string[]): AnchorSearch {
  const exact = new RegExp(anchors.map((anchor) => anchor.replace(/[^\w\s-]/g, "\\$&")).join("|"), "y");
  const { slots, multiplier } = tabulate(
    new Set(anchors.map((anchor) => Buffer.from(anchor, "latin1").readUIntLE(0, 3))),
  );
  const piece = Buffer.alloc(PIECE + 8);
  const words = new DataView(piece.buffer, piece.byteOffset);
  // The loop runs several times as fast over constants of its closure as over arguments.
  const shift = SHIFT;

  /** The offsets at which an opening stands. It takes two at each read, and may look at stale bytes past the text's end. */
  function candidates(length: number): number[] {
    const found: number[] = [];
    for (let at = 0; at < length; at += 2) {
      const four = words.getInt32(at, true);
      const first = four & 0xffffff;
      const second = four >>> 8;
      if (slots[Math.imul(first, multiplier) >>> shift] === first) found.push(at);
      if (slots[Math.imul(second, multiplier) >>> shift] === second) found.push(at + 1);
    }
    return found;
  }

  return (text: string, visit: (anchor: string, at: number) => void): void => {
    for (let start = 0; start < text.length; start += PIECE) {
      // Latin-1 keeps the offsets. It mangles wider characters, which at worst costs an exact comparison.
      const length = Math.min(PIECE, piece.write(text.slice(start, start + PIECE + 2), "latin1"));
      for (const at of candidates(length)) {
        exact.lastIndex = start + at;
        const match = exact.exec(text);
        if (match !== null) visit(match[0], start + at);
      }
    }
  };
}

/** Tries multipliers until one gives no collision. A hundred openings need some 130 tries on average. */
function tabulate(openings: ReadonlySet<number>): Openings {
  const slots = new Int32Array(2 ** (32 - SHIFT));
  for (let tries = 0, multiplier = 1; tries < 100_000; tries++) {
    multiplier = Math.imul(multiplier, 0x2c9277b5) | 1;
    slots.fill(VACANT);
    for (const three of openings) slots[slotOf(three, multiplier)] = three;
    if ([...openings].every((three) => slots[slotOf(three, multiplier)] === three)) return { slots, multiplier };
  }
  throw new Error("There are too many anchors for the table.");
}

function slotOf(three: number, multiplier: number): number {
  return Math.imul(three, multiplier) >>> SHIFT;
}
