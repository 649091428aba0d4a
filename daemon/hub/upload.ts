import pLimit from "p-limit";
import { type HubRequest, MAX_SYNC_ENTRIES, MAX_SYNC_ENTRY_BYTES } from "../../protocol/hub/calls.ts";
import type { Grant } from "../../protocol/hub/grant.ts";
import type { Clock } from "../../system/clock.ts";
import { causeOf } from "../../system/errors.ts";
import type { Batch, Cursor } from "../trail/shipping/cursor.ts";
import type { Signed } from "../trail/signer.ts";
import type { Trail } from "../trail/trail.ts";

export interface UploadDependencies {
  readonly trail: Trail;
  readonly cursor: Cursor;
  /** Returns the last grant, which says how much of the trail the hub has. */
  readonly grant: () => Grant | undefined;
  readonly clock: Clock;
}

export function originOf(verifierKey: string): string {
  return verifierKey.slice(0, verifierKey.indexOf("+"));
}

/** Follows how far the hub has the trail, which only a grant can say, and reads what it lacks. */
export class Upload {
  /** This says why the trail could not be read for the last sync. */
  problem: string | undefined;
  readonly #deps: UploadDependencies;
  readonly #mutex = pLimit(1);
  #sent: { readonly key: string; readonly batch: Batch } | undefined;
  #located = false;

  constructor(deps: UploadDependencies) {
    this.#deps = deps;
  }

  get shipped(): number {
    return this.#deps.cursor.position.seq;
  }

  /** Says whether the checkpoint covers entries that the hub lacks. */
  get behind(): boolean {
    return this.shipped < (this.#deps.trail.signed?.state.head.seq ?? 0);
  }

  /** Returns the age of the oldest entry that the hub lacks, or infinity if that is not known. */
  lagMs(): number {
    const { cursor, clock } = this.#deps;
    if (!this.#located) return Number.POSITIVE_INFINITY;
    return cursor.oldest === undefined ? 0 : Math.max(0, clock() - cursor.oldest);
  }

  /** Catches up with the last grant and the last checkpoint. */
  async follow(): Promise<void> {
    await this.#withTrail((signed) => this.#locate(signed));
  }

  /** Returns the checkpoint and the next entries that it covers, or null while the trail cannot be read. */
  async next(): Promise<HubRequest<"sync">["trail"]> {
    const { cursor } = this.#deps;
    const part = await this.#withTrail(async (signed) => {
      const { head, key } = signed.state;
      await this.#locate(signed);
      if (this.#sizeAtHub(signed) >= head.seq) return { checkpoint: signed.text, lines: "" };
      let batch = await cursor.read(head, MAX_SYNC_ENTRIES);
      // Only the last line of a batch can make it this large.
      if (batch.lines.length > 1 && batch.bytes - cursor.position.bytes > MAX_SYNC_ENTRY_BYTES)
        batch = await cursor.read(head, batch.lines.length - 1);
      this.#sent = { key, batch };
      return { checkpoint: signed.text, lines: batch.lines.join("\n") };
    });
    return part ?? null;
  }

  #withTrail<Result>(step: (signed: Signed) => Promise<Result>): Promise<Result | undefined> {
    const { trail } = this.#deps;
    return this.#mutex(async () => {
      const outage = trail.checkOutage();
      try {
        if (outage?.damaged) throw new Error(outage.cause);
        const result = trail.signed && (await step(trail.signed));
        this.problem = undefined;
        return result;
      } catch (error) {
        this.problem = `The trail cannot be read (${causeOf(error)}); put its files back as they were, or run \`garrison trail reset\`.`;
        return undefined;
      }
    });
  }

  async #locate(signed: Signed): Promise<void> {
    const { cursor } = this.#deps;
    const { key, head } = signed.state;
    const size = this.#sizeAtHub(signed);
    const sent = this.#sent;
    if (sent?.key === key && sent.batch.seq === size && this.shipped !== size) cursor.advance(sent.batch, 0);
    // A hub that has more entries than the trail has other ones, so that says nothing of these.
    else if (size <= head.seq) cursor.moveTo(key, size);
    await cursor.locate(key, signed.state);
    this.#located = true;
  }

  #sizeAtHub({ state }: Signed): number {
    const trail = this.#deps.grant()?.trail;
    return trail?.origin === originOf(state.key) ? trail.size : 0;
  }
}
