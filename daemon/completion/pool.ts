import pLimit, { type LimitFunction } from "p-limit";
import type { Outcome } from "../../protocol/methods/completion.ts";

/** This is why a place was taken back. It is the reason of the place's signal. */
export type Eviction = Extract<Outcome, "timed_out" | "cancelled">;

export interface Place {
  readonly signal: AbortSignal;
  /** Frees the place and aborts its work, unless that has ended. */
  evict(why: Eviction): void;
  /** Frees the place once its work has ended. The signal then belongs to other work. */
  release(): void;
}

/** This is the request that is in a place. */
interface Occupant {
  readonly sessionId: string;
  readonly uri: string | undefined;
  readonly stop: AbortController;
  readonly deadline: NodeJS.Timeout;
  /** Ends the limiter's job that stands for the place. */
  readonly free: () => void;
}

/**
 * The pool has a fixed number of places and no queue, because a late completion is worth nothing.
 * Each job of the limiter is a place, not a call to the model, so an aborted call that is slow to settle holds none.
 */
export class Pool {
  readonly deadlineMs: number;
  readonly #limiter: LimitFunction;
  readonly #occupants = new Set<Occupant>();
  /** These were never aborted, and their work has ended. Making a signal costs more than the rest of a place. */
  readonly #spareStops: AbortController[] = [];

  constructor(limit: number, deadlineMs: number) {
    this.#limiter = pLimit(limit);
    this.deadlineMs = deadlineMs;
  }

  get limit(): number {
    return this.#limiter.concurrency;
  }

  get inFlight(): number {
    return this.#occupants.size;
  }

  /** Gives the place of an older request for the same document, or else a free one, if there is one. */
  take(sessionId: string, uri: string | undefined): Place | undefined {
    const free = this.#takeOver(sessionId, uri) ?? this.#takeFree();
    if (!free) return undefined;
    const stop = this.#spareStops.pop() ?? new AbortController();
    const deadline = setTimeout(() => this.#evict(occupant, "timed_out"), this.deadlineMs).unref();
    const occupant: Occupant = { sessionId, uri, stop, deadline, free };
    this.#occupants.add(occupant);
    const release = (): void => {
      if (this.#release(occupant)) this.#spareStops.push(stop);
    };
    return { signal: stop.signal, evict: (why) => this.#evict(occupant, why), release };
  }

  /** Takes back the places of one session, or of all. */
  evictAll(sessionId?: string): void {
    for (const occupant of this.#occupants)
      if (sessionId === undefined || occupant.sessionId === sessionId) this.#evict(occupant, "cancelled");
  }

  /** The place passes on without being freed, since the limiter would not count it as free until a moment later. */
  #takeOver(sessionId: string, uri: string | undefined): Occupant["free"] | undefined {
    const older = uri && [...this.#occupants].find((each) => each.sessionId === sessionId && each.uri === uri);
    if (!older) return undefined;
    this.#remove(older);
    older.stop.abort("cancelled" satisfies Eviction);
    return older.free;
  }

  #takeFree(): Occupant["free"] | undefined {
    // The limiter would queue a job that it has no room for.
    if (this.#limiter.activeCount >= this.limit) return undefined;
    let free: Occupant["free"] | undefined;
    const freed = new Promise<void>((resolve) => {
      free = resolve;
    });
    void this.#limiter(() => freed);
    return free;
  }

  #evict(occupant: Occupant, why: Eviction): void {
    if (this.#release(occupant)) occupant.stop.abort(why);
  }

  /** Says whether the request still had its place. */
  #release(occupant: Occupant): boolean {
    const had = this.#remove(occupant);
    if (had) occupant.free();
    return had;
  }

  /** Says whether the request still had its place. */
  #remove(occupant: Occupant): boolean {
    clearTimeout(occupant.deadline);
    return this.#occupants.delete(occupant);
  }
}
