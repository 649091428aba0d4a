const SPACE = 0x20;
const ZERO = 0x30;
const COLON = 0x3a;
/** This takes the place of the rest of an escape, such as `\u0416`, whose letter stands in its first place. */
const FILLER = 0xffff;
/** These are a written tab, return, form feed or code unit, and a terminal's colour. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: A terminal's colour begins with this character.
const ESCAPES = /\\(?:[rtf]|[uU](?<unit>[\da-fA-F]{4}))|\x1b\[[\d:;]{0,19}m/g;
/** A line with fewer letters and digits than this says nothing. */
const MIN_LETTERS = 4;
/** A line's tail is this many of its last letters and digits. */
const TAIL_LETTERS = 16;
/** This holds 1 for a letter or a digit. */
const ASCII = Uint8Array.from({ length: 128 }, (_, code) => Number(/[a-z\d]/i.test(String.fromCharCode(code))));

/** Calls `visit` for each line. A written `\n` ends a line too, so that text has the same lines inside a JSON string. */
export function eachLine(text: string, visit: (start: number, end: number) => void): void {
  const next = (sought: string, from: number): number => {
    const at = text.indexOf(sought, from);
    return at < 0 ? text.length : at;
  };
  let [feed, carriage, written] = [-1, -1, -1];
  for (let start = 0; start < text.length; ) {
    if (feed < start) feed = next("\n", start);
    if (carriage < start) carriage = next("\r", start);
    if (written < start) written = next("\\n", start);
    const end = Math.min(feed, carriage, written);
    visit(start, end);
    start = end + (end === written || (end === carriage && feed === end + 1) ? 2 : 1);
  }
}

/**
 * This class hashes the letters and digits of a line of one text, a word at a time from its end. So punctuation, spacing and
 * escapes make no difference, and a line can be found behind any prefix, such as a line number or a file's name.
 */
export class LineHasher {
  /** These are the two halves of the keyed hash of the text from `start` to `end`. */
  high = 0;
  low = 0;
  start = 0;
  end = 0;
  /** This is the hash of the line's tail, or 0 while less than that has been read. */
  tail = 0;
  readonly #seeds: readonly [number, number];
  readonly #units: Uint16Array;
  #floor = 0;
  #at = 0;
  #letters = 0;

  constructor(text: string, key: Buffer) {
    this.#units = unescaped(text);
    this.#seeds = [key.readInt32LE(0), key.readInt32LE(4)];
  }

  get longEnough(): boolean {
    return this.#letters >= MIN_LETTERS;
  }

  open(start: number, end: number): void {
    this.#floor = start;
    this.#at = end;
    this.#letters = 0;
    this.tail = 0;
    this.high = this.#seeds[0];
    this.low = this.#seeds[1];
  }

  /** Says whether the words read begin the line, or follow a number or a colon, as they do behind a tool's prefix. */
  followsToolPrefix(): boolean {
    for (let at = this.start - 1; at >= this.#floor; at--) {
      const code = this.#units[at] ?? SPACE;
      if (code >= ZERO && code <= COLON) return true;
      if (isLetter(code)) return false;
    }
    return true;
  }

  /** Takes in the word before those already read. It returns false if there is none. */
  readWord(): boolean {
    const units = this.#units;
    const floor = this.#floor;
    const before = this.#letters;
    let { high, low } = this;
    let letters = before;
    let at = this.#at;
    while (at > floor && !isLetter(units[at - 1] ?? SPACE)) at--;
    if (before === 0) for (this.end = at; units[this.end] === FILLER; ) this.end++;
    for (; at > floor; at--) {
      const code = units[at - 1] ?? SPACE;
      if (code === FILLER) continue;
      if (!isLetter(code)) break;
      high = Math.imul(high ^ code, 0x9e3779b1);
      high ^= high >>> 15;
      low = Math.imul(low + code, 0x85ebca6b);
      low ^= low >>> 13;
      if (++letters === TAIL_LETTERS) this.tail = high || 1;
    }
    if (letters > before) this.start = at;
    this.high = high;
    this.low = low;
    this.#letters = letters;
    this.#at = at;
    return letters > before;
  }
}

/** Counts the characters besides white space. */
export function weightOf(text: string, start: number, end: number): number {
  let weight = 0;
  for (let at = start; at < end; at++) if (text.charCodeAt(at) > 32) weight++;
  return weight;
}

/** Returns the code units of a text with its escapes read. Everything keeps its position. */
function unescaped(text: string): Uint16Array {
  const { buffer, byteOffset } = Buffer.from(text, "utf16le");
  const units = new Uint16Array(buffer, byteOffset, text.length);
  if (!text.includes("\\") && !text.includes("\x1b")) return units;
  for (const { 0: written, index, groups } of text.matchAll(ESCAPES)) {
    const code = groups?.unit === undefined ? SPACE : Number.parseInt(groups.unit, 16);
    units.fill(isLetter(code) ? FILLER : SPACE, index, index + written.length);
    units[index] = code;
  }
  return units;
}

/** Digits count as letters. Accented Latin letters do not, since a file in Latin-1 loses them when a command prints it. */
function isLetter(code: number): boolean {
  return code < 128 ? ASCII[code] === 1 : code >= 0x370 && code < 0xfe00 && (code < 0x2000 || code >= 0x3040);
}
