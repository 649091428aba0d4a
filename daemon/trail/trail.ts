import pLimit from "p-limit";
import type { AuditStatus } from "../../protocol/methods/status.ts";
import type { ResetResult } from "../../protocol/methods/trail.ts";
import type { Entry, EntryKind, NewEntry } from "../../protocol/trail/entries.ts";
import { verifierKey } from "../../protocol/trail/key.ts";
import { EMPTY_HEAD } from "../../protocol/trail/line.ts";
import { verifyTrail } from "../../protocol/trail/verify/verify.ts";
import { EXIT } from "../../system/exit.ts";
import { originName } from "./chain.ts";
import { type Outage, type TrailDependencies, TrailFiles } from "./files.ts";
import type { TrailPosition } from "./lookup.ts";
import { entriesAfter } from "./lookup.ts";
import type { Signed } from "./signer.ts";

const SIGN_MS = 200;
const RETRY_MS = 250;
const MAX_WAITING = 10_000;

interface Waiting {
  readonly fields: NewEntry;
  readonly done: (sealed: boolean) => void;
}

/** This is the only writer of the trail: it puts seals, recoveries and checkpoints in order. */
export class Trail {
  readonly #deps: TrailDependencies;
  readonly #files: TrailFiles;
  readonly #mutex = pLimit(1);
  #waiting: Waiting[] = [];
  #healing: Promise<void> | undefined;
  #signTimer: NodeJS.Timeout | undefined;
  #retryTimer: NodeJS.Timeout | undefined;
  readonly #onSigned: (() => void)[] = [];
  #closed = false;

  private constructor(deps: TrailDependencies) {
    this.#deps = deps;
    this.#files = new TrailFiles(deps);
  }

  /** Opens the trail, and never fails: a trail that cannot be written starts degraded. */
  static async open(deps: TrailDependencies): Promise<Trail> {
    const trail = new Trail(deps);
    await trail.#inOrder(() => trail.#files.recover());
    return trail;
  }

  get key(): string {
    const { id, privateKey } = this.#deps.install;
    return (this.#files.chain?.key ?? verifierKey(originName(id, 1), privateKey)).text;
  }

  /** Returns the latest checkpoint. */
  get signed(): Signed | undefined {
    return this.#files.signer.latest;
  }

  /** Returns where the entries on disk end. */
  get position(): TrailPosition {
    const { head = EMPTY_HEAD, bytes = 0 } = this.#files.chain ?? {};
    return { key: this.key, seq: head.seq, bytes };
  }

  /**
   * Yields what was sealed after `position`, or waits for an outage to end. An entry may come twice. It throws if the
   * trail cannot be read.
   */
  async *after(position: TrailPosition | undefined, kinds: readonly EntryKind[]): AsyncGenerator<Entry> {
    const waiting = this.#files.backlog.owed.entries.filter(({ kind }) => kinds.includes(kind));
    const known = position?.key === this.key ? position : undefined;
    if (known?.seq !== this.position.seq) yield* entriesAfter(this.#deps.path, known, kinds);
    yield* waiting;
  }

  onSigned(listener: () => void): void {
    this.#onSigned.push(listener);
  }

  /** Resolves true once the entry is on disk, and false if it cannot be. Seals that overlap share a sync. */
  seal(fields: NewEntry): Promise<boolean> {
    if (this.#closed || this.#waiting.length >= MAX_WAITING) return Promise.resolve(false);
    return new Promise((done) => {
      if (this.#waiting.push({ fields, done }) === 1) void this.#inOrder(() => this.#writeWaiting());
    });
  }

  /** Seals what has already happened. An entry that cannot be sealed now is kept, and sealed when the outage ends. */
  async sealEventually(fields: NewEntry): Promise<void> {
    if (await this.seal(fields)) return;
    this.#files.backlog.defer({ ...fields, happenedAt: new Date(this.#deps.clock()).toISOString() });
  }

  /** Counts a refusal that could not be sealed. */
  countUnsealed(): void {
    this.#files.backlog.countRefusal();
  }

  /** Returns why the trail cannot be written now. Asking starts the retries, if it cannot. */
  checkOutage(): Outage | undefined {
    const outage = this.#files.checkOutage();
    if (outage && !this.#closed) {
      this.#retryTimer ??= setTimeout(() => {
        this.#retryTimer = undefined;
        void this.heal();
      }, RETRY_MS).unref();
    }
    return outage;
  }

  /** Tries now, rather than at the next retry, to end an outage. */
  async heal(): Promise<void> {
    if (this.#closed || !this.checkOutage()) return;
    this.#healing ??= this.#inOrder(() => this.#files.recover()).finally(() => {
      this.#healing = undefined;
    });
    await this.#healing;
  }

  /** Signs now, rather than in a moment. */
  async sign(): Promise<void> {
    clearTimeout(this.#signTimer);
    this.#signTimer = undefined;
    await this.#files.sign();
    if (!this.checkOutage()) for (const listener of this.#onSigned) listener();
  }

  /** Sets a damaged trail aside, and begins the next. `disowned` says why even a healthy one is of no more use. */
  async reset(disowned?: string): Promise<ResetResult> {
    // The verification runs outside the order of steps, so that seals go on while a long trail is read.
    const result = this.checkOutage()?.damaged ? undefined : await verifyTrail(this.#deps.path).catch(() => undefined);
    if (this.#closed) return { reset: false, reason: "The daemon is stopping. Run the command again." };
    return this.#inOrder(() => this.#files.reset(result?.exitCode === EXIT.ok, disowned));
  }

  status(): AuditStatus {
    this.#files.checkOutage(true);
    const outage = this.checkOutage();
    const { seq, hash } = this.#files.chain?.head ?? EMPTY_HEAD;
    return {
      state: outage ? "degraded" : "healthy",
      trail: this.#deps.path,
      sequence: seq,
      chainHead: hash,
      signed: this.signed?.state.head.seq ?? 0,
      reason: outage?.cause,
      unsealedRefusals: this.#files.backlog.owed.refusals,
    };
  }

  async close(): Promise<void> {
    this.#files.checkOutage(true);
    await this.heal();
    this.#closed = true;
    await this.#mutex(() => {});
    clearTimeout(this.#retryTimer);
    await this.sign();
    await this.#files.close();
  }

  #inOrder<Result>(step: () => Promise<Result>): Promise<Result> {
    return this.#mutex(async () => {
      try {
        return await step();
      } finally {
        if (!this.checkOutage()) this.#signTimer ??= setTimeout(() => void this.sign(), SIGN_MS).unref();
      }
    });
  }

  async #writeWaiting(): Promise<void> {
    const batch = this.#waiting;
    this.#waiting = [];
    const sealed = await this.#files.append(batch.map(({ fields }) => fields));
    for (const { done } of batch) done(sealed);
  }
}
