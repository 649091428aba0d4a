import type { ResetResult } from "../../protocol/methods/trail.ts";
import type { NewEntry } from "../../protocol/trail/entries.ts";
import type { Clock } from "../../system/clock.ts";
import { causeOf } from "../../system/errors.ts";
import type { Log } from "../../system/log.ts";
import type { Store } from "../store/database.ts";
import type { OverflowFile } from "../store/overflow-file.ts";
import { StoredValue } from "../store/stored-value.ts";
import { Backlog } from "./backlog.ts";
import { Chain, type ChainState, TrailDamaged, TrailTouched } from "./chain.ts";
import { fingerprint } from "./evidence.ts";
import { TrailFile } from "./file.ts";
import { FullScanFlag } from "./full-scan-flag.ts";
import { inspect } from "./inspect.ts";
import type { Install } from "./install.ts";
import { genesis, noteFindings } from "./opening.ts";
import { setAside } from "./set-aside.ts";
import { Signer } from "./signer.ts";

/** This is less than a heartbeat, so that every heartbeat looks at the checkpoint, and few completions do. */
const CHECKPOINT_LOOK_MS = 1000;

export interface TrailDependencies {
  readonly path: string;
  readonly install: Install;
  readonly store: Store;
  readonly overflow: OverflowFile;
  readonly clock: Clock;
  readonly log: Log;
}

export interface Outage {
  /** This says what went wrong, as a clause that fits inside a longer sentence. */
  readonly cause: string;
  readonly since: number;
  /** The files are not what was written, so waiting will not help. */
  readonly damaged: boolean;
  /** Nothing has failed yet: the files were touched, and an inspection is to tell. */
  readonly suspected: boolean;
}

/**
 * This looks after the trail's files and their health. After any failure nothing is written or signed until the files
 * have been inspected again and a `recovery` entry is sealed. `append`, `recover` and `reset` must not overlap.
 */
export class TrailFiles {
  readonly signer: Signer;
  readonly backlog: Backlog;
  readonly #deps: TrailDependencies;
  readonly #fullScan: FullScanFlag;
  #nextCheckpointLook = 0;
  #file: TrailFile | undefined;
  /** These are the entries that the file must hold, as far as they are known. */
  #chain: Chain | undefined;
  #opened = false;
  /** This state stands for the last checkpoint until this daemon has signed one. */
  #openedFrom: ChainState | undefined;
  #outage: Outage | undefined;
  #foundDamaged: string | undefined;

  constructor(deps: TrailDependencies) {
    const state = new StoredValue<ChainState>(deps.store, "trail.mark");
    this.#deps = deps;
    this.#chain = Chain.from(state.get());
    this.signer = new Signer(deps.path, deps.install.privateKey, state);
    this.#fullScan = new FullScanFlag(deps.store);
    this.backlog = new Backlog(deps.store, deps.overflow);
  }

  get chain(): Chain | undefined {
    return this.#chain;
  }

  /** Looks at the trail now, and at its checkpoint if that is due or `thorough`. */
  checkOutage(thorough: boolean = false): Outage | undefined {
    if (this.#outage || !this.#file) return this.#outage;
    try {
      this.#file.check();
      if (thorough || performance.now() >= this.#nextCheckpointLook) {
        this.#nextCheckpointLook = performance.now() + CHECKPOINT_LOOK_MS;
        this.signer.check();
      }
    } catch (error) {
      this.#degrade(error);
    }
    return this.#outage;
  }

  async append(entries: readonly NewEntry[]): Promise<boolean> {
    if (await this.#write(entries)) return true;
    if (!this.#outage?.suspected) return false;
    // A mere touch must not cost a seal.
    await this.recover();
    return this.#write(entries);
  }

  /** Signs whatever is on disk and unsigned. */
  async sign(): Promise<void> {
    const chain = this.#file?.chain;
    if (chain && !this.checkOutage() && chain.head.hash !== this.signer.latest?.state.head.hash)
      await this.#degradeOnFailure(this.signer.sign(chain));
  }

  async recover(): Promise<void> {
    const files = fingerprint(this.#deps.path);
    if (files === this.#foundDamaged) return;
    const recovered = await this.#degradeOnFailure(this.#reopen());
    this.#foundDamaged = !recovered && this.#outage?.damaged ? files : undefined;
  }

  /** `verified` says whether the whole trail has just passed. If not, a whole inspection decides. */
  async reset(verified: boolean, disowned: string | undefined): Promise<ResetResult> {
    const { path, install, clock } = this.#deps;
    if (!this.checkOutage(true) && !verified)
      this.#degrade(new TrailTouched("it did not verify, so it is being read again"));
    if (!verified) this.#fullScan.set(true);
    if (this.#outage) await this.recover();
    if (disowned !== undefined && !this.#outage) this.#degrade(new TrailDamaged(disowned));
    if (!this.#outage?.damaged) {
      const state = this.#outage ? `cannot be written for now (${this.#outage.cause})` : "is healthy";
      return { reset: false, reason: `The trail ${state}, and only a damaged one is set aside.` };
    }
    const reason = `The trail before this one was set aside: ${this.#outage.cause}.`;
    try {
      const result = await setAside({ path, install, state: this.#chain?.state(), reason, time: new Date(clock()) });
      this.#opened = false;
      await this.recover();
      return result;
    } catch (error) {
      return { reset: false, reason: `The trail cannot be set aside: ${causeOf(error)}.` };
    }
  }

  async close(): Promise<void> {
    await this.signer.idle();
    this.#file?.close();
    this.#file = undefined;
  }

  async #write(entries: readonly NewEntry[]): Promise<boolean> {
    if (this.#outage || !this.#file) return false;
    return this.#degradeOnFailure(this.#file.append(entries, new Date(this.#deps.clock())));
  }

  async #reopen(): Promise<void> {
    const { path, install, clock, log } = this.#deps;
    if (this.#opened && !this.#file?.isUntouched()) this.#fullScan.set(true);
    await this.close();
    const known = this.#chain?.head.seq ? this.#chain.state() : undefined;
    if (!this.#opened) this.#openedFrom = known;
    const signed = (this.#opened && this.signer.latest?.state) || this.#openedFrom;
    const found = await inspect(path, install, signed, this.#fullScan.raised);
    if (this.#opened && known && found.chain.head.hash !== known.head.hash) {
      throw new TrailDamaged("it no longer ends with the last entry that was sealed");
    }
    for (const entry of noteFindings(path, found)) this.backlog.deferOnce(entry);
    const file = new TrailFile(path, found);
    [this.#file, this.#chain, this.#opened] = [file, file.chain, true];
    this.#fullScan.set(false);
    this.signer.release();

    file.check();
    if (file.chain.head.seq === 0) await file.append([genesis(file.chain.key)], new Date(clock()));
    // Signing comes before the recovery entry, or a checkpoint that cannot be written would add one at every retry.
    await this.signer.sign(file.chain);
    // Refusals go on being counted while an entry is written, so repeat until none is left.
    const failed = this.#outage?.suspected && this.backlog.owed.refusals === 0 ? undefined : this.#outage;
    for (let outage = failed; outage || !this.backlog.empty; outage = undefined) {
      const { owed } = this.backlog;
      const since = outage && new Date(outage.since).toISOString();
      const ended: NewEntry = {
        kind: "recovery",
        event: "outage",
        cause: outage?.cause,
        since,
        unsealedRefusals: owed.refusals,
      };
      await file.append([...(outage || owed.refusals > 0 ? [ended] : []), ...owed.entries], new Date(clock()));
      this.backlog.clear(owed);
    }
    if (this.#outage) log.info("trail recovered");
    this.#outage = undefined;
  }

  #degradeOnFailure(step: Promise<void>): Promise<boolean> {
    return step.then(
      () => true,
      (error: unknown) => this.#degrade(error),
    );
  }

  #degrade(error: unknown): false {
    const cause = causeOf(error);
    if (cause !== this.#outage?.cause) this.#deps.log.error({ cause }, "trail degraded");
    const damaged = error instanceof TrailDamaged;
    const suspected = error instanceof TrailTouched && (this.#outage?.suspected ?? true);
    if (damaged || this.#file?.isUntouched() === false) this.#fullScan.set(true);
    this.#outage = { cause, since: this.#outage?.since ?? this.#deps.clock(), damaged, suspected };
    return false;
  }
}
