import { isUtf8 } from "node:buffer";

const QUOTE = 0x22;
const COMMA = 0x2c;
const COLON = 0x3a;
const BACKSLASH = 0x5c;
const OPEN_LIST = 0x5b;
const CLOSE_LIST = 0x5d;
const OPEN_OBJECT = 0x7b;
const CLOSE_OBJECT = 0x7d;
const ZERO = 0x30;

const UNSURE = -1;
const MAX_DEPTH = 8;
const MAX_KEYS = 64;
const ESCAPE = /^(?:["\\/bfnrt]|u[0-9a-fA-F]{4})/;
const SCALAR = /^(?:true|false|null|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?)$/;

/**
 * Recognises JSON as Garrison writes it, several times faster than parsing it: no spaces, and ASCII keys that have no
 * escapes and do not repeat. It never accepts what `parseEntry` refuses; whatever it declines is for that to judge.
 * The private methods take the offset where a thing starts, and give the one after it, or UNSURE.
 */
export class PlainJson {
  readonly #bytes: Buffer;
  /** A digest of each key in the objects that are open. Two that collide only cost a parse. */
  readonly #keys = new Int32Array(MAX_KEYS);

  constructor(bytes: Buffer) {
    this.#bytes = bytes;
  }

  isObject(start: number, end: number): boolean {
    return this.#bytes[start] === OPEN_OBJECT && this.#object(start, 0, 0) === end;
  }

  #object(start: number, depth: number, firstKey: number): number {
    const bytes = this.#bytes;
    const keys = this.#keys;
    let at = start + 1;
    if (bytes[at] === CLOSE_OBJECT) return at + 1;
    for (let count = firstKey; count < MAX_KEYS && bytes[at++] === QUOTE; count++) {
      let digest = 0;
      for (let byte = bytes[at++] ?? 0; byte !== QUOTE; byte = bytes[at++] ?? 0) {
        if (byte < 0x20 || byte > 0x7e || byte === BACKSLASH) return UNSURE;
        digest = (Math.imul(digest, 31) + byte) | 0;
      }
      for (let earlier = firstKey; earlier < count; earlier++) if (keys[earlier] === digest) return UNSURE;
      keys[count] = digest;
      if (bytes[at++] !== COLON) return UNSURE;
      at = bytes[at] === QUOTE ? this.#string(at) : this.#value(at, depth, count + 1);
      if (at === UNSURE) return UNSURE;
      const next = bytes[at++];
      if (next !== COMMA) return next === CLOSE_OBJECT ? at : UNSURE;
    }
    return UNSURE;
  }

  #list(start: number, depth: number, firstKey: number): number {
    let at = start;
    if (this.#bytes[at + 1] === CLOSE_LIST) return at + 2;
    do {
      at = this.#value(at + 1, depth, firstKey);
      if (at === UNSURE) return UNSURE;
    } while (this.#bytes[at] === COMMA);
    return this.#bytes[at] === CLOSE_LIST ? at + 1 : UNSURE;
  }

  #value(start: number, depth: number, firstKey: number): number {
    const first = this.#bytes[start];
    if (first === QUOTE) return this.#string(start);
    if (depth === MAX_DEPTH) return UNSURE;
    if (first === OPEN_OBJECT) return this.#object(start, depth + 1, firstKey);
    return first === OPEN_LIST ? this.#list(start, depth + 1, firstKey) : this.#scalar(start);
  }

  #string(start: number): number {
    const bytes = this.#bytes;
    let ascii = true;
    for (let at = start + 1; ; at++) {
      const byte = bytes[at] ?? 0;
      if (byte > QUOTE && byte < 0x80 && byte !== BACKSLASH) continue;
      if (byte === QUOTE) return ascii || isUtf8(bytes.subarray(start, at)) ? at + 1 : UNSURE;
      if (byte < 0x20) return UNSURE;
      if (byte >= 0x80) ascii = false;
      if (byte !== BACKSLASH) continue;
      at++;
      if (bytes[at] !== QUOTE && !ESCAPE.test(bytes.toString("latin1", at, at + 5))) return UNSURE;
    }
  }

  #scalar(start: number): number {
    const bytes = this.#bytes;
    let digitsOnly = bytes[start] !== ZERO;
    for (let at = start; ; at++) {
      const byte = bytes[at] ?? 0;
      if (byte >= ZERO && byte <= ZERO + 9) continue;
      if (byte === COMMA || byte === CLOSE_OBJECT || byte === CLOSE_LIST) {
        return (digitsOnly && at > start) || SCALAR.test(bytes.toString("latin1", start, at)) ? at : UNSURE;
      }
      if (byte < 0x20) return UNSURE;
      digitsOnly = false;
    }
  }
}
