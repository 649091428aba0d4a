import type { Outcome } from "../../protocol/rpc/completion.ts";
import { Cancellation, type Signal } from "../../protocol/signal.ts";

/** Why a place was taken back. It is the reason of the place's signal. */
export type Eviction = Extract<Outcome, "timed_out" | "cancelled">;

export interface Place {
  readonly signal: Signal;
  /** Frees the place and aborts its work. */
  evict(why: Eviction): void;
  release(): void;
}

/** A fixed number of places and no queue: a late completion is worth nothing. */
export class Pool {
  readonly limit: number;
  readonly deadlineMs: number;
  readonly #places = new Map<Place, string>();
  readonly #byDocument = new Map<string, Place>();

  constructor(limit: number, deadlineMs: number) {
    this.limit = limit;
    this.deadlineMs = deadlineMs;
  }

  get inFlight(): number {
    return this.#places.size;
  }

  /** A free place, if there is one. An older request for the same document gives up its own in the same step. */
  take(sessionId: string, uri: string | undefined): Place | undefined {
    const document = uri && `${sessionId} ${uri}`;
    if (document !== undefined) this.#byDocument.get(document)?.evict("cancelled");
    if (this.#places.size >= this.limit) return undefined;

    const stop = new Cancellation();
    const timer = setTimeout(() => place.evict("timed_out"), this.deadlineMs);
    const place: Place = {
      signal: stop,
      evict: (why) => {
        place.release();
        stop.abort(why);
      },
      release: () => {
        clearTimeout(timer);
        if (this.#places.delete(place) && document !== undefined) this.#byDocument.delete(document);
      },
    };
    this.#places.set(place, sessionId);
    if (document !== undefined) this.#byDocument.set(document, place);
    return place;
  }

  /** Takes back the places of one session, or of all. */
  evictAll(sessionId?: string): void {
    for (const [place, owner] of this.#places)
      if (sessionId === undefined || owner === sessionId) place.evict("cancelled");
  }
}
