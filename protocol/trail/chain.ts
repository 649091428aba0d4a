import { hash } from "node:crypto";
import { parseEntry } from "./entry.ts";
import { gapBetween, HASH_BYTES, type Head, MAX_LINE_BYTES, readLink, TAIL_BYTES } from "./line.ts";
import { MerkleTree } from "./merkle.ts";
import { PlainJson } from "./plain-json.ts";

/** The hash chain and the tree over lines that pass through one buffer. It runs once an entry, so it copies nothing. */
export class Chain {
  readonly #bytes: Buffer;
  readonly #memory: ArrayBufferLike;
  readonly #words: DataView;
  /** Each byte's two hex digits, as one number. */
  readonly #hex = Uint16Array.from({ length: 256 }, (_, byte) =>
    Buffer.from(Buffer.of(byte).toString("hex")).readUint16LE(),
  );
  readonly #json: PlainJson;
  readonly #tree = new MerkleTree();
  readonly #roots = new Map<number, Buffer | undefined>([[0, this.#tree.root()]]);
  /** As latin1 text. */
  #last = "\0".repeat(32);

  /** `bytes` starts its own memory, and has a spare byte before any line. */
  constructor(bytes: Buffer) {
    this.#bytes = bytes;
    this.#memory = bytes.buffer;
    this.#words = new DataView(bytes.buffer);
    this.#json = new PlainJson(bytes);
  }

  get size(): number {
    return this.#tree.size;
  }

  get head(): Head {
    return { seq: this.size, hash: Buffer.from(this.#last, "latin1").toString("hex") };
  }

  /** Asks for the root at a size that the chain has not passed yet. */
  keepRootAt(size: number): void {
    if (!this.#roots.has(size)) this.#roots.set(size, size === this.size ? this.#tree.root() : undefined);
  }

  rootAt(size: number): Buffer | undefined {
    return this.#roots.get(size);
  }

  /** Takes the next line, without its line end. If it cannot, it says why and changes nothing. */
  add(start: number, end: number): string | undefined {
    if (end - start > MAX_LINE_BYTES) return "it is longer than the limit of 1 MiB";
    const digest = end - start > TAIL_BYTES ? this.#leafHash(start, end) : undefined;
    if (digest === undefined || !this.#startsRight(start) || !this.#endsRight(end, digest)) {
      const link = readLink(this.#bytes.subarray(start, end));
      return typeof link === "string" ? link : (gapBetween(this.head, link) ?? "it is not a trail entry");
    }
    if (!this.#json.isObject(start, end)) {
      const entry = parseEntry(this.#bytes.subarray(start, end));
      if (typeof entry === "string") return entry;
    }
    this.#last = digest;
    this.#tree.addLatin1(digest);
    if (this.#roots.has(this.size)) this.#roots.set(this.size, this.#tree.root());
    return undefined;
  }

  // Two bytes are borrowed, so that the zero and the leaf can be hashed where they lie.
  #leafHash(start: number, end: number): string {
    const bytes = this.#bytes;
    const close = end - HASH_BYTES;
    const before = bytes[start - 1] ?? 0;
    const comma = bytes[close] ?? 0;
    bytes[start - 1] = 0;
    bytes[close] = 0x7d;
    const digest = hash("sha256", new Uint8Array(this.#memory, start - 1, close - start + 2), "binary");
    bytes[start - 1] = before;
    bytes[close] = comma;
    return digest;
  }

  #startsRight(start: number): boolean {
    const bytes = this.#bytes;
    let seq = 0;
    let at = start + 7;
    if (!this.#hasText(start, '{"seq":') || bytes[at] === 0x30) return false;
    for (let byte = bytes[at] ?? 0; byte >= 0x30 && byte <= 0x39; byte = bytes[++at] ?? 0) seq = seq * 10 + byte - 0x30;
    return bytes[at] === 0x2c && seq === this.size + 1;
  }

  #endsRight(end: number, digest: string): boolean {
    return (
      this.#hasText(end - TAIL_BYTES, ',"prev":"') &&
      this.#hasHex(end - TAIL_BYTES + 9, this.#last) &&
      this.#hasText(end - HASH_BYTES - 1, '","hash":"') &&
      this.#hasHex(end - HASH_BYTES + 9, digest) &&
      this.#hasText(end - 2, '"}')
    );
  }

  #hasText(at: number, text: string): boolean {
    for (let index = 0; index < text.length; index++) {
      if (this.#bytes[at + index] !== text.charCodeAt(index)) return false;
    }
    return true;
  }

  #hasHex(at: number, digest: string): boolean {
    const words = this.#words;
    const hex = this.#hex;
    for (let index = 0; index < 32; index++) {
      if (words.getUint16(at + 2 * index, true) !== hex[digest.charCodeAt(index)]) return false;
    }
    return true;
  }
}
