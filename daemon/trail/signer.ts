import type { KeyObject } from "node:crypto";
import { rename, rm, writeFile } from "node:fs/promises";
import { checkpointPath, signCheckpoint } from "../../protocol/trail/checkpoint.ts";
import { failureOf } from "../store/database.ts";
import type { Fact } from "../store/facts.ts";
import type { Chain, Mark } from "./chain.ts";

export interface Signed {
  readonly mark: Mark;
  /** The checkpoint's text. */
  readonly text: string;
}

/** Writes checkpoints, one at a time, and stores the mark that goes with each. */
export class Signer {
  readonly #path: string;
  readonly #privateKey: KeyObject;
  readonly #mark: Fact<Mark>;
  #latest: Signed | undefined;
  #writes: Promise<unknown> = Promise.resolve();

  constructor(trailPath: string, privateKey: KeyObject, mark: Fact<Mark>) {
    this.#path = checkpointPath(trailPath);
    this.#privateKey = privateKey;
    this.#mark = mark;
  }

  get latest(): Signed | undefined {
    return this.#latest;
  }

  /** Signs the chain as it is now. Rejects if the file cannot be replaced. */
  sign(chain: Chain): Promise<void> {
    const signed = {
      mark: chain.mark(),
      text: signCheckpoint(chain.head.seq, chain.tree.root(), chain.key, this.#privateKey),
    };
    const written = this.#writes.then(() => this.#write(signed));
    this.#writes = written.catch(() => {});
    return written;
  }

  async idle(): Promise<void> {
    await this.#writes;
  }

  async #write(signed: Signed): Promise<void> {
    const temporary = `${this.#path}.tmp`;
    try {
      await writeFile(temporary, signed.text, { mode: 0o600, flush: true });
      await rename(temporary, this.#path);
    } catch (error) {
      await rm(temporary, { force: true }).catch(() => {});
      throw error;
    }
    this.#latest = signed;
    // After the checkpoint: a mark that lags only makes the next start read further.
    failureOf(() => this.#mark.set(signed.mark));
  }
}
