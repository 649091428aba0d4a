import type { AuditStatus } from "../../protocol/rpc/status.ts";
import { causeOf } from "../../protocol/system-error.ts";
import { verifierKey } from "../../protocol/trail/key.ts";
import { EMPTY_HEAD, type EntryFields, FORMAT, formatLine, type Head } from "../../protocol/trail/line.ts";
import { VERSION } from "../../protocol/version.ts";
import type { Clock } from "../conversation/clock.ts";
import type { Log } from "../conversation/log.ts";
import type { Store } from "../store/database.ts";
import { Backlog } from "./backlog.ts";
import { TrailFile } from "./file.ts";
import type { Install } from "./install.ts";
import type { Fragment } from "./tail.ts";

const RETRY_MS = 250;
const MAX_WAITING = 10_000;

export interface TrailDependencies {
  readonly path: string;
  readonly install: Install;
  readonly store: Store;
  readonly clock: Clock;
  readonly log: Log;
}

interface Waiting {
  readonly fields: EntryFields;
  readonly done: (sealed: boolean) => void;
}

/** The only writer of the trail. After a failure it seals nothing until it has sealed a `recovery` entry. */
export class Trail {
  readonly key: string;
  readonly #deps: TrailDependencies;
  readonly #backlog: Backlog;
  #file: TrailFile | undefined;
  #head: Head = EMPTY_HEAD;
  #waiting: Waiting[] = [];
  #writing: Promise<void> | undefined;
  #outage: { cause: string; readonly since: number } | undefined;
  #fragment: Fragment | undefined;
  #retry: NodeJS.Timeout | undefined;
  #closed = false;

  private constructor(deps: TrailDependencies) {
    this.#deps = deps;
    this.key = verifierKey(`garrison/${deps.install.id}/1`, deps.install.privateKey).text;
    this.#backlog = new Backlog(deps.store);
  }

  /** Never fails: a trail that cannot be written starts degraded. */
  static async open(deps: TrailDependencies): Promise<Trail> {
    const trail = new Trail(deps);
    await trail.#recover();
    return trail;
  }

  /** Resolves true once the entry is on disk, and false if it cannot be. Seals that overlap share a sync. */
  seal(fields: EntryFields): Promise<boolean> {
    if (this.#closed || this.#outage || this.#waiting.length >= MAX_WAITING) return Promise.resolve(false);
    return new Promise((done) => {
      this.#waiting.push({ fields, done });
      this.#writing ??= this.#writeWaiting();
    });
  }

  /** For what has already happened. An entry that cannot be sealed now is kept, and sealed when the outage ends. */
  async sealEventually(fields: EntryFields): Promise<void> {
    if (await this.seal(fields)) return;
    this.#backlog.defer({ ...fields, happenedAt: new Date(this.#deps.clock()).toISOString() });
  }

  /** Why the trail cannot be written now, as a clause. */
  failure(): string | undefined {
    try {
      if (!this.#outage) this.#file?.check();
    } catch (error) {
      this.#degrade(error);
    }
    return this.#outage?.cause;
  }

  /** Tries now, rather than at the next retry, to end an outage. */
  async heal(): Promise<void> {
    if (!this.#outage || this.#closed) return;
    this.#writing ??= this.#recover().then(() => this.#writeWaiting());
    await this.#writing;
  }

  /** Counts a refusal that could not be sealed. */
  countUnsealed(): void {
    this.#backlog.countRefusal();
  }

  status(): AuditStatus {
    const reason = this.failure();
    return {
      state: reason === undefined ? "healthy" : "degraded",
      trail: this.#deps.path,
      sequence: this.#head.seq,
      chainHead: this.#head.hash,
      reason,
      unsealedRefusals: this.#backlog.owed.refusals,
    };
  }

  async close(): Promise<void> {
    await this.heal();
    this.#closed = true;
    await this.#writing;
    clearInterval(this.#retry);
    this.#file?.close();
    this.#file = undefined;
  }

  async #writeWaiting(): Promise<void> {
    // Yield first, so that `#writing` is set before it can be cleared, and seals made in one step share a write.
    await undefined;
    while (this.#waiting.length > 0) {
      const batch = this.#waiting;
      this.#waiting = [];
      const sealed = !this.#outage && (await this.#append(batch.map(({ fields }) => fields)));
      for (const { done } of batch) done(sealed);
    }
    this.#writing = undefined;
  }

  async #append(entries: readonly EntryFields[]): Promise<boolean> {
    const time = new Date(this.#deps.clock());
    let head = this.#head;
    let text = "";
    for (const fields of entries) {
      const next = formatLine(head, time, fields);
      text += `${next.line}\n`;
      head = next.head;
    }
    try {
      await (this.#file as TrailFile).append(Buffer.from(text));
    } catch (error) {
      this.#degrade(error);
      return false;
    }
    this.#head = head;
    return true;
  }

  async #recover(): Promise<void> {
    try {
      this.#file?.close();
      this.#file = undefined;
      this.#file = new TrailFile(this.#deps.path, this.#head.seq > 0 ? this.#head : undefined);
    } catch (error) {
      return this.#degrade(error);
    }
    this.#head = this.#file.head;
    this.#fragment = this.#file.fragment ?? this.#fragment;
    // Refusals go on being counted while an entry is written, so repeat until none is left.
    for (let first = true; first || !this.#backlog.empty; first = false) {
      const { owed } = this.#backlog;
      const entries = this.#openingEntries(first);
      if (entries.length > 0 && !(await this.#append(entries))) return;
      this.#fragment = undefined;
      this.#backlog.clear(owed);
      if (this.#outage) this.#deps.log.info({ unsealedRefusals: owed.refusals }, "trail recovered");
      this.#outage = undefined;
    }
    clearInterval(this.#retry);
    this.#retry = undefined;
  }

  #openingEntries(first: boolean): EntryFields[] {
    const entries: EntryFields[] = [];
    if (this.#head.seq === 0) entries.push({ kind: "genesis", format: FORMAT, key: this.key, version: VERSION });
    if (this.#fragment) entries.push({ kind: "recovery", event: "torn_line", ...this.#fragment });
    if ((first && this.#outage) || !this.#backlog.empty) {
      const since = this.#outage && new Date(this.#outage.since).toISOString();
      entries.push({
        kind: "recovery",
        event: "outage",
        cause: this.#outage?.cause,
        since,
        unsealedRefusals: this.#backlog.owed.refusals,
      });
    }
    return [...entries, ...this.#backlog.owed.entries];
  }

  #degrade(error: unknown): void {
    const cause = causeOf(error);
    if (cause !== this.#outage?.cause) this.#deps.log.error({ cause }, "trail degraded");
    this.#outage = { cause, since: this.#outage?.since ?? this.#deps.clock() };
    this.#retry ??= setInterval(() => void this.heal(), RETRY_MS).unref();
  }
}
