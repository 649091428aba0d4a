import { hubUrl } from "../../protocol/hub/url.ts";
import { abortable } from "../../system/abort.ts";
import { logBug } from "../../system/log.ts";
import { seatReason } from "../policy/validity.ts";
import { type HubDependencies, hubUrlOf } from "./dependencies.ts";
import type { HubService } from "./service.ts";

const START_WAIT_MS = 1500;

/** This is the daemon's side of a hub. It loads the rest only for an install that has one, or that asks for one. */
export class Hub {
  /** This is told why, for as long as the install has no seat under a policy with a hub. Running work must then end. */
  onSeatLost: (reason: string) => void = () => {};
  readonly #deps: HubDependencies;
  #loading: Promise<HubService> | undefined;
  #service: HubService | undefined;
  #closed = false;

  constructor(deps: HubDependencies) {
    this.#deps = deps;
    // A bundle from the hub comes with its grant, which is in force by the next tick.
    deps.policies.onChange = () => void setImmediate(() => void this.#followPolicy().catch(this.#logBug));
  }

  get url(): string | undefined {
    return hubUrlOf(this.#deps);
  }

  /** This is absent until something has needed it. */
  get loaded(): HubService | undefined {
    return this.#service;
  }

  load(): Promise<HubService> {
    this.#loading ??= import("./service.ts").then(async ({ HubService }) => {
      const service = new HubService(this.#deps, () => this.checkSeat());
      await service.link.upload.follow();
      this.#service = service;
      return service;
    });
    return this.#loading;
  }

  /** If all work would be refused, waits a moment for the first sync, so that the client that started us is not. */
  async start(): Promise<void> {
    const { install, policies } = this.#deps;
    if (install.lostDatabase && policies.trusted && this.url === undefined) await this.#findInTrail().catch(() => {});
    if (this.url === undefined) return;
    const first = (await this.load()).link.syncNow(this.url).catch(() => {});
    const terms = policies.hubTerms();
    if (!terms || terms.problem) await abortable(first, AbortSignal.timeout(START_WAIT_MS)).catch(() => {});
  }

  /** After a sleep the grant may have ended unseen, so the hub has until the next heartbeat to renew it. */
  beat(woke: boolean): void {
    if (woke) this.#service?.link.restart();
    else this.checkSeat();
  }

  checkSeat(): void {
    const timed = this.#deps.policies.hubTerms() && this.#deps.policies.timed();
    const reason = timed && seatReason(timed);
    if (reason !== undefined) this.onSeatLost(reason);
  }

  /** Returns the age of the oldest entry that the hub lacks, or infinity without a hub. */
  lagMs(): number {
    return this.#service && this.url !== undefined ? this.#service.link.upload.lagMs() : Number.POSITIVE_INFINITY;
  }

  async close(): Promise<void> {
    this.#closed = true;
    await (await this.#loading?.catch(() => undefined))?.link.close();
  }

  async #followPolicy(): Promise<void> {
    if (this.#closed) return;
    this.checkSeat();
    if (this.url !== undefined) (await this.load()).link.restart();
  }

  /** The policy went with the database, but the trail still names the hub, and [trust] will judge what that sends. */
  async #findInTrail(): Promise<void> {
    const { trail, grants } = this.#deps;
    for await (const { url } of trail.after(undefined, ["hub"])) {
      const known = hubUrl.safeParse(url).data;
      if (known !== undefined) grants.remember(known);
    }
  }

  readonly #logBug = (error: unknown): void => void logBug(this.#deps.log, error, "the hub's link");
}
