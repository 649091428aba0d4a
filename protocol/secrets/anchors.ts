/** Where in some anchor a pair of characters stands. */
const FIRST = 1;
const SECOND = 2;
const THIRD = 4;
const SECOND_AND_LAST = 8;

export type AnchorSearch = (text: string, visit: (anchor: string, at: number) => void) => void;

/**
 * Visits every occurrence, in order, of ASCII literals of three or more characters.
 * One of a literal's first two pairs starts at an odd offset, so only those are looked up.
 * On ordinary code that is several times faster than a regular expression of the literals.
 */
export function anchorSearch(anchors: readonly string[]): AnchorSearch {
  const exact = new RegExp(anchors.map((anchor) => anchor.replace(/[^\w\s-]/g, "\\$&")).join("|"), "y");
  const places = new Uint8Array(0x10000);
  for (const anchor of anchors) {
    const bytes = Buffer.from(anchor, "latin1");
    const roles = anchor.length === 3 ? [FIRST, SECOND | SECOND_AND_LAST] : [FIRST, SECOND, THIRD];
    for (const [at, role] of roles.entries()) places[pair(bytes, at)] = placeOf(places, bytes, at) | role;
  }
  return (text: string, visit: (anchor: string, at: number) => void): void => {
    // Latin-1 keeps the offsets. It mangles wider characters, which at worst costs an exact comparison.
    const bytes = Buffer.from(text, "latin1");
    for (const at of candidates(places, bytes)) {
      exact.lastIndex = at;
      const match = exact.exec(text);
      if (match !== null) visit(match[0], at);
    }
  };
}

function candidates(places: Uint8Array, bytes: Uint8Array): number[] {
  const found: number[] = [];
  for (let at = 1, last = bytes.length - 1; at < last; at += 2) {
    const place = placeOf(places, bytes, at);
    if ((place & (FIRST | SECOND)) === 0) continue;
    if (place & SECOND && mayStart(places, bytes, at - 1)) found.push(at - 1);
    if (place & FIRST && mayStart(places, bytes, at)) found.push(at);
  }
  return found;
}

function mayStart(places: Uint8Array, bytes: Uint8Array, at: number): boolean {
  const second = placeOf(places, bytes, at + 1);
  if ((placeOf(places, bytes, at) & FIRST) === 0 || (second & SECOND) === 0) return false;
  return (second & SECOND_AND_LAST) !== 0 || (placeOf(places, bytes, at + 2) & THIRD) !== 0;
}

function placeOf(places: Uint8Array, bytes: Uint8Array, at: number): number {
  return places[pair(bytes, at)] ?? 0;
}

function pair(bytes: Uint8Array, at: number): number {
  return ((bytes[at] ?? 0) << 8) | (bytes[at + 1] ?? 0);
}
