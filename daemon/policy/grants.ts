import { randomBytes } from "node:crypto";
import type { Grant } from "../../protocol/hub/grant.ts";
import { payloadOf, type Signed } from "../../protocol/hub/signed.ts";
import type { NewEntry } from "../../protocol/trail/entries.ts";
import type { Clock } from "../../system/clock.ts";
import { failureOf, type Store } from "../store/database.ts";
import { StoredValue } from "../store/stored-value.ts";
import type { Outbox } from "../trail/outbox.ts";

const SAVE_MS = 60_000;
const MAX_SIGHTINGS = 1000;

/** An instant is told twice: by the wall clock, and by a count of only that clock's forward steps. */
export interface Instant {
  readonly time: number;
  readonly elapsed: number;
}

/** This is when an exception was first seen approved. */
export interface Sighting extends Instant {
  readonly id: string;
}

export interface HeldGrant {
  readonly grant: Grant;
  readonly signed: Signed;
  /** This is when the request that it answers was first stored. */
  readonly since: Instant;
  readonly sightings: readonly Sighting[];
}

interface GrantRecord {
  now: Instant;
  /** This is the hub to ask for a policy while none is in force. */
  hub?: string | undefined;
  /** No grant has answered this request yet. */
  request?: { readonly id: string; readonly since: Instant } | undefined;
  held?: Omit<HeldGrant, "grant"> | undefined;
}

/**
 * Keeps the hub's last grant, and the time by which it ends. A change takes effect even if it cannot be stored yet, or
 * locking the database would hold off a revocation.
 */
export class Grants {
  readonly #store: Store;
  readonly #stored: StoredValue<GrantRecord>;
  readonly #outbox: Outbox;
  readonly #clock: Clock;
  readonly #record: GrantRecord;
  #held: HeldGrant | undefined;
  #unsealed: NewEntry[] = [];
  #saveBy = Number.POSITIVE_INFINITY;

  /** After a repair of the database, some of the lease's spend may be missing, so the grant is dropped. */
  constructor(deps: { store: Store; outbox: Outbox; clock: Clock; lostDatabase: boolean }) {
    [this.#store, this.#outbox, this.#clock] = [deps.store, deps.outbox, deps.clock];
    this.#stored = new StoredValue(deps.store, "hub.grant");
    let record: GrantRecord | undefined;
    failureOf(() => (record = this.#stored.get()));
    this.#record = record ?? { now: { time: deps.clock(), elapsed: 0 } };
    if (record) this.#saveBy = 0;
    if (record && deps.lostDatabase) {
      this.#record.held = this.#record.request = undefined;
      this.save();
    }
    const { held } = this.#record;
    this.#held = held && { ...held, grant: payloadOf(held.signed) as Grant };
  }

  /** This was signed by the hub when it came. `hubTerms` says what it is worth under the policy in force. */
  get held(): HeldGrant | undefined {
    return this.#held;
  }

  get hub(): string | undefined {
    return this.#record.hub;
  }

  now(): Instant {
    const last = this.#record.now;
    const time = this.#clock();
    if (time !== last.time) this.#record.now = { time, elapsed: last.elapsed + Math.max(0, time - last.time) };
    return this.#record.now;
  }

  remember(hub: string): void {
    this.#record.hub = hub;
    this.#saveBy = 0;
  }

  /** Returns the id for the next sync, once it is on disk. It stays the same until a grant has answered it. */
  async nextRequest(): Promise<{ id: string; repeated: boolean }> {
    const { request } = this.#record;
    if (request) return { id: request.id, repeated: true };
    const id = randomBytes(16).toString("base64url");
    this.#record.request = { id, since: this.now() };
    await this.#saveDurably();
    return { id, repeated: false };
  }

  /** Puts a grant in force at once. `describe` gives the entries that say what changed, and `commit` stores both. */
  adopt(signed: Signed, grant: Grant, describe: (fresh: readonly string[]) => NewEntry[]): void {
    const { request, held } = this.#record;
    if (request?.id !== grant.request) throw new Error("A grant was adopted that answers another request.");
    const approved = new Set(grant.exceptions.flatMap(({ id, state }) => (state === "approved" ? id : [])));
    const earlier = held?.sightings ?? [];
    const fresh = [...approved].filter((id) => !earlier.some((each) => each.id === id));
    const sightings = [
      ...earlier.filter(({ id }) => !approved.has(id)).slice(-MAX_SIGHTINGS),
      ...earlier.filter(({ id }) => approved.has(id)),
      ...fresh.map((id) => ({ id, ...this.now() })),
    ];
    const next = { signed, since: request.since, sightings };
    Object.assign(this.#record, { hub: grant.hub, request: undefined, held: next });
    this.#held = { ...next, grant };
    this.#unsealed = [...this.#unsealed, ...describe(fresh)];
    this.#saveBy = 0;
  }

  async commit(): Promise<void> {
    await this.#saveDurably();
    await this.#outbox.flush();
  }

  /** Call this when something has ended, so that a restart with the clock set back agrees. */
  saveSoon(): void {
    this.#saveBy = 0;
  }

  saveIfDue(): void {
    if (this.now().elapsed >= this.#saveBy) this.save();
  }

  /** An install that never met a hub stores nothing. */
  save(): void {
    if (this.#saveBy === Number.POSITIVE_INFINITY) return;
    if (!failureOf(() => this.#store.atomically(() => this.#write()))) this.#saved();
  }

  async #saveDurably(): Promise<void> {
    this.#saveBy = 0;
    await this.#store.durably(
      () => this.#write(),
      () => this.#saved(),
    );
  }

  #write(): void {
    this.now();
    this.#stored.set(this.#record);
    for (const entry of this.#unsealed) this.#outbox.add(entry);
  }

  #saved(): void {
    this.#unsealed = [];
    this.#saveBy = this.#record.now.elapsed + SAVE_MS;
  }
}
