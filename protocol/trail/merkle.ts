import { hash } from "node:crypto";

/** RFC 9162's hash of two subtrees. */
export function nodeHash(left: Buffer, right: Buffer): Buffer {
  return hash("sha256", Buffer.concat([Buffer.of(1), left, right]), "buffer");
}

/** An RFC 9162 tree that only grows. It keeps its right edge alone: one hash for each set bit of its size. */
export class MerkleTree {
  #size: number;
  readonly #edge: Buffer[];

  /** `edge` is what an earlier tree of that size gave, largest subtree first. */
  constructor(size: number = 0, edge: readonly Buffer[] = []) {
    this.#size = size;
    this.#edge = [...edge];
  }

  get size(): number {
    return this.#size;
  }

  get edge(): readonly Buffer[] {
    return this.#edge;
  }

  add(leafHash: Buffer): void {
    let subtree = leafHash;
    for (let size = this.#size; size % 2 === 1; size = (size - 1) / 2) {
      subtree = nodeHash(this.#edge.pop() ?? Buffer.alloc(0), subtree);
    }
    this.#edge.push(subtree);
    this.#size++;
  }

  root(): Buffer {
    if (this.#edge.length === 0) return hash("sha256", "", "buffer");
    return this.#edge.reduceRight((right, left) => nodeHash(left, right));
  }
}
