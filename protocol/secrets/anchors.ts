export type AnchorSearch = (text: string, visit: (anchor: string, at: number) => void) => void;

const HASH_BITS = 14;

/** Hashes the three characters in the low bytes of a word. */
function hashOf(word: number): number {
  return Math.imul(word << 8, 0x9e3779b1) >>> (32 - HASH_BITS);
}

/**
 * Makes a search that visits every occurrence of the literals, in order, even where two overlap. Each has three or more
 * characters. Unlike a regular expression of alternatives, the search does not slow down as literals are added.
 */
export function anchorSearch(anchors: readonly string[]): AnchorSearch {
  const groups: string[][] = [[]];
  const groupOf = new Uint16Array(2 ** HASH_BITS);
  for (const anchor of anchors) {
    const hash = hashOf(lowBytes(anchor).getInt32(0, true));
    groupOf[hash] ||= groups.push([]) - 1;
    groups[groupOf[hash]]?.push(anchor);
  }
  return (text: string, visit: (anchor: string, at: number) => void): void => {
    const bytes = lowBytes(text);
    for (let pair = nextCandidate(bytes, 0, groupOf); pair >= 0; pair = nextCandidate(bytes, pair + 2, groupOf)) {
      for (let at = pair; at < pair + 2; at++) {
        for (const anchor of groups[groupOf[hashOf(bytes.getInt32(at, true))] ?? 0] ?? [])
          if (text.startsWith(anchor, at)) visit(anchor, at);
      }
    }
  };
}

/** Returns the next pair of positions at one of which an anchor may start. One read of four bytes serves both. */
function nextCandidate(bytes: DataView, from: number, groupOf: Uint16Array): number {
  for (let at = from, end = bytes.byteLength - 4; at < end; at += 2) {
    const word = bytes.getInt32(at, true);
    if (((groupOf[hashOf(word)] ?? 0) | (groupOf[hashOf(word >> 8)] ?? 0)) !== 0) return at;
  }
  return -1;
}

/** The hash needs only each character's low byte. Two spare bytes let the last three be read as part of a word. */
function lowBytes(text: string): DataView {
  const bytes = Buffer.allocUnsafe(text.length + 2);
  bytes.write(text, "latin1");
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
}
