import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { backoffMs } from "../../system/backoff.ts";
import { logBug } from "../../system/log.ts";
import { HubClient, HubError, randomId } from "./client.ts";
import { type HubDependencies, hubUrlOf } from "./dependencies.ts";
import { type Asks, Sync, type Synced } from "./sync.ts";
import { Upload } from "./upload.ts";

const LONGEST_GAP_MS = 5 * 60_000;
/** Whatever the hub says, syncs in the background are this far apart. */
const SHORTEST_GAP_MS = 50;
/** New entries wait this long for others. */
const COALESCE_MS = 1000;
/** A hub that lent less than was needed is asked again after this long. */
const SHORTAGE_MS = 2000;
const SHORTEST_WAIT_MS = 500;
/** A hub that is restarting is found again within 2 s. One that has failed this often is asked every half minute. */
const QUICK_RETRIES = 100;
const LAST_SYNC_MS = 2000;

function retryMs(failures: number): number {
  return backoffMs({ firstMs: 250, longestMs: failures < QUICK_RETRIES ? 1500 : 30_000, jitter: [0.5, 1] }, failures);
}

/** Keeps in touch with the hub in the background: it syncs when there is something to tell, and waits for news between. */
export class HubLink {
  readonly client: HubClient;
  readonly upload: Upload;
  readonly sync: Sync;
  lastSyncAt: number | undefined;
  lastError: string | undefined;
  readonly #deps: HubDependencies;
  readonly #mutex = pLimit(1);
  readonly #closing = new AbortController();
  #next: { readonly at: number; readonly timer: NodeJS.Timeout } | undefined;
  #waiting: AbortController | undefined;
  #failures = 0;
  #failedWaits = 0;
  #shortages = 0;

  constructor(deps: HubDependencies, onGrant: () => void) {
    const { trail, grants, pool, clock } = deps;
    this.#deps = deps;
    this.client = new HubClient(deps.http, deps.install);
    this.upload = new Upload({ trail, cursor: deps.openCursor(), grant: () => grants.held?.grant, clock });
    this.sync = new Sync(deps, this.client, this.upload, onGrant);
    pool.onShort = () => this.#nudge(grants.held?.grant.lease?.shortage ? SHORTAGE_MS : SHORTEST_GAP_MS);
    trail.onSigned(() => {
      if (this.#closing.signal.aborted || hubUrlOf(deps) === undefined) return;
      const lagMs = (deps.policies.current.inForce?.parsed.shipping.max_lag_secs ?? Number.POSITIVE_INFINITY) * 1000;
      void this.upload.follow().then(() => this.upload.behind && this.#nudge(Math.min(COALESCE_MS, lagMs / 4)));
    });
  }

  /** Syncs soon, and drops a wait whose connection may have died. Call it at a start, a wake or a change of policy. */
  restart(): void {
    this.#waiting?.abort();
    this.#waiting = undefined;
    this.#schedule(0);
  }

  /** Syncs now, and again if the first reply may be an old one. It throws `HubError`. */
  syncNow(url: string, asks: Asks = []): Promise<Synced> {
    return this.#mutex(async () => {
      const first = await this.#syncOnce(url, asks);
      return first.repeated ? this.#syncOnce(url, asks) : first;
    });
  }

  /** Syncs until the hub has all that is sealed, or takes no more. It throws `HubError`. */
  async ship(url: string): Promise<void> {
    await this.#deps.totals.seal();
    await this.#deps.trail.sign();
    const target = this.#deps.trail.position.seq;
    for (let before = -1; this.upload.shipped > before && (before < 0 || this.upload.shipped < target); ) {
      before = this.upload.shipped;
      await this.syncNow(url);
    }
  }

  /** A machine in CI never starts again, so a hub that answers is given the last entries first. */
  async close(): Promise<void> {
    const url = hubUrlOf(this.#deps);
    const timer = setTimeout(() => this.#closing.abort(), LAST_SYNC_MS);
    if (url !== undefined && this.lastSyncAt !== undefined && this.#failures === 0)
      await this.ship(url).catch(() => {});
    clearTimeout(timer);
    this.#closing.abort();
    this.#waiting?.abort();
    clearTimeout(this.#next?.timer);
    await this.#mutex(() => {});
  }

  /** Brings the next sync forward, unless the hub is failing. */
  #nudge(ms: number): void {
    if (this.#failures === 0) this.#schedule(ms);
  }

  #schedule(ms: number): void {
    const at = performance.now() + ms;
    if (this.#closing.signal.aborted || (this.#next && this.#next.at <= at)) return;
    clearTimeout(this.#next?.timer);
    this.#next = { at, timer: setTimeout(() => void this.#syncIfDue(), ms).unref() };
  }

  #unschedule(): void {
    clearTimeout(this.#next?.timer);
    this.#next = undefined;
  }

  async #syncIfDue(): Promise<void> {
    const due = this.#next;
    await this.#mutex(async () => {
      // A sync that began meanwhile has done the job.
      if (this.#next !== due) return;
      this.#unschedule();
      const url = hubUrlOf(this.#deps);
      if (url !== undefined) await this.#syncOnce(url, []).catch(() => {});
    });
  }

  async #syncOnce(url: string, asks: Asks): Promise<Synced> {
    const { policies, grants, pool, clock, log } = this.#deps;
    this.#unschedule();
    try {
      if (this.#closing.signal.aborted) throw new HubError("unreachable", "The daemon is stopping.");
      const synced = await this.sync.run(url, asks, this.#closing.signal);
      [this.lastSyncAt, this.lastError, this.#failures] = [clock(), undefined, 0];
      // A grant that gives no seat may have no life either, and a wait brings the news that it needs.
      const quarterMs = (policies.hubTerms()?.lifeMs || Number.POSITIVE_INFINITY) / 4;
      this.#schedule(synced.more ? SHORTEST_GAP_MS : Math.min(LONGEST_GAP_MS, quarterMs) * (0.8 + Math.random() / 5));
      this.#shortages = pool.awaitsReturns() ? this.#shortages + 1 : 0;
      if (this.#shortages > 0) this.#schedule(backoffMs({ firstMs: 250, jitter: [0.8, 1] }, this.#shortages - 1));
      if (!this.#waiting && !this.#closing.signal.aborted) void this.#wait(url);
      return synced;
    } catch (error) {
      const failure =
        error instanceof HubError
          ? error
          : new HubError(
              "unreachable",
              `Garrison failed; the log has the details under reference ${logBug(log, error, "a sync")}.`,
            );
      if (failure.message !== this.lastError) log.warn({ reason: failure.message }, "hub sync failed");
      this.lastError = failure.message;
      // An install that the hub does not know has nothing to gain by asking often.
      const stranger = failure.outcome === "refused" && !grants.held && hubUrlOf(this.#deps) === url;
      this.#unschedule();
      this.#schedule(Math.max(failure.waitMs, retryMs(this.#failures++ + (stranger ? QUICK_RETRIES : 0))));
      throw failure;
    }
  }

  /** Waits until the hub has news or the wait fails, and then has a sync follow, which starts the next. */
  async #wait(hub: string): Promise<void> {
    const waiting = new AbortController();
    const { signal } = waiting;
    this.#waiting = waiting;
    let delay = SHORTEST_GAP_MS;
    try {
      for (let news = false; !news && hubUrlOf(this.#deps) === hub; ) {
        const began = performance.now();
        const token = this.#deps.grants.held?.grant.token ?? null;
        ({ sync: news } = await this.client.call("wait", { hub, id: randomId(), token }, signal));
        this.#failedWaits = 0;
        if (!news) await sleep(Math.max(0, began + SHORTEST_WAIT_MS - performance.now()), 0, { signal, ref: false });
      }
    } catch {
      if (!signal.aborted) delay = retryMs(this.#failedWaits++);
    }
    if (signal.aborted) return;
    this.#waiting = undefined;
    this.#nudge(delay);
  }
}
