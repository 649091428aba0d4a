const SLOT_BITS = 10;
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
  const openings = tabulate(new Set(anchors.map((anchor) => Buffer.from(anchor, "latin1").readUIntBE(0, 3))));
  return (text: string, visit: (anchor: string, at: number) => void): void => {
    // Latin-1 keeps the offsets. It mangles wider characters, which at worst costs an exact comparison.
    for (const at of candidates(openings, Buffer.from(text, "latin1"))) {
      exact.lastIndex = at;
      const match = exact.exec(text);
      if (match !== null) visit(match[0], at);
    }
  };
}

function candidates({ slots, multiplier }: Openings, bytes: Uint8Array): number[] {
  const found: number[] = [];
  for (let at = 0, three = 0, end = bytes.length; at < end; at++) {
    three = ((three << 8) | (bytes[at] as number)) & 0xffffff;
    if (slots[slotOf(three, multiplier)] === three) found.push(at - 2);
  }
  return found;
}

/** Tries multipliers until one gives no collision. For up to a hundred openings, that takes a few hundred tries at most. */
function tabulate(openings: ReadonlySet<number>): Openings {
  const slots = new Int32Array(2 ** SLOT_BITS);
  for (let tries = 0, multiplier = 1; tries < 100_000; tries++) {
    multiplier = Math.imul(multiplier, 0x2c9277b5) | 1;
    slots.fill(VACANT);
    for (const three of openings) slots[slotOf(three, multiplier)] = three;
    if ([...openings].every((three) => slots[slotOf(three, multiplier)] === three)) return { slots, multiplier };
  }
  throw new Error("There are too many anchors for the table. Raise SLOT_BITS.");
}

function slotOf(three: number, multiplier: number): number {
  return Math.imul(three, multiplier) >>> (32 - SLOT_BITS);
}
