import type { AdmissionStatus } from "../../protocol/methods/status.ts";
import type { GateName, Refusal, WorkKind } from "../../protocol/rpc/errors.ts";
import type { WorkEntry } from "../../protocol/trail/entries.ts";
import type { Log } from "../../system/log.ts";
import type { StoreUnavailable } from "../store/database.ts";
import type { Trail } from "../trail/trail.ts";
import { askGates, type NamedVerdict } from "./chain.ts";
import type { Gate, GateRefusal } from "./gate.ts";
import { auditRefusal } from "./gates/audit.ts";
import { storeRefusal } from "./gates/session-keeper.ts";
import { Turnstile } from "./turnstile.ts";
import type { Admitted, Work, WorkRequest } from "./work.ts";
import { attributionOf, searchRepositories, workOf } from "./work.ts";

const MAX_OBSERVED = 100_000;

/** Long work passes one stage in each tick, so that a completion never waits behind many. */
const TAKES_TURNSTILE: Record<WorkKind, boolean> = { turn: true, completion: false, gateway: true };

/** A turn's command may have cloned a repository since its last model call. Other work looks when it picks a provider. */
const SEARCHES_FIRST: Record<WorkKind, boolean> = { turn: true, completion: false, gateway: false };

/** Work was refused, and the refusal is already sealed or counted. */
export class Refused extends Error {
  override readonly name = "Refused";
  readonly refusal: Refusal;

  constructor(refusal: Refusal) {
    super(refusal.reason);
    this.refusal = refusal;
  }
}

/** Running work is aborted with this when the install loses its seat. */
export class SeatLost extends Error {
  override readonly name = "SeatLost";
}

export interface AdmissionDependencies {
  readonly gates: readonly Gate[];
  readonly trail: Trail;
  /** Stores how far time has got under the policy, if one of its limits has passed. */
  readonly savePolicyClock: () => void;
  readonly log: Log;
}

/** Puts work to the gates, and seals what they refuse. */
export class Admission {
  /** This is told of each entry about work, as it goes to the trail. */
  onEntry: ((work: Work, entry: WorkEntry) => void) | undefined;
  readonly #deps: AdmissionDependencies;
  readonly #observed = new Map<string, Promise<unknown>>();
  readonly #turnstile = new Turnstile();

  constructor(deps: AdmissionDependencies) {
    this.#deps = deps;
  }

  /** Judges a request under its session's policy as it is now. It throws `Refused` once the refusal is on disk. */
  async admit<Request extends WorkRequest>(request: Request, signal: AbortSignal): Promise<Admitted<Request>> {
    if (SEARCHES_FIRST[request.kind] && !request.free) await searchRepositories(request.session, signal);
    if (TAKES_TURNSTILE[request.kind]) await this.#turnstile.pass();
    const work = workOf(request);
    for (const { gate, verdict } of await askGates(this.#deps.gates, work, this.#deps.log, signal)) {
      await this.enforce(work, gate, verdict);
    }
    return work as Admitted<Request>;
  }

  /** Seals a refusal and throws `Refused`, or seals what is newly observed and returns. */
  async enforce(work: Work, gate: GateName, verdict: NamedVerdict["verdict"]): Promise<void> {
    if ("decision" in verdict) throw await this.refuse(work, { gate, ...verdict });
    for (const { decision, rule, reason } of verdict.observed) {
      await this.sealOnce(work, `${gate} ${rule}`, { kind: "observed", work: work.kind, gate, decision, rule, reason });
    }
  }

  /**
   * Seals as `sealFirst` does, but only once for each session and `rule`. A second caller waits for the first one's
   * entry.
   */
  async sealOnce(work: Work, rule: string, fields: WorkEntry): Promise<void> {
    const key = `${work.session?.id} ${rule}`;
    let sealing = this.#observed.get(key);
    if (!sealing) {
      if (this.#observed.size >= MAX_OBSERVED) this.#observed.clear();
      sealing = this.sealFirst(work, fields);
      this.#observed.set(key, sealing);
      sealing.catch(() => this.#observed.delete(key));
    }
    await sealing;
  }

  /** Admits what nobody asked for, such as starting a session's servers. A refusal gives nothing, and is not sealed. */
  async admitQuietly<Request extends WorkRequest>(request: Request): Promise<Admitted<Request> | undefined> {
    const work = workOf(request);
    return (await this.preview(work)).admitted ? (work as Admitted<Request>) : undefined;
  }

  /** Returns what the gates would say now. It seals nothing. */
  async preview(work: Work): Promise<AdmissionStatus> {
    const [first] = await askGates(this.#deps.gates, work, this.#deps.log);
    this.#deps.savePolicyClock();
    if (!first || !("decision" in first.verdict)) return { admitted: true };
    return { admitted: false, gate: first.gate, decision: first.verdict.decision, reason: first.verdict.reason };
  }

  /** Seals a refusal. One that cannot be sealed is counted, and becomes the audit gate's. */
  async refuse(work: Work, refusal: Refusal & GateRefusal): Promise<Refused> {
    const { trail, savePolicyClock, log } = this.#deps;
    // Once someone has been told that a policy or a seat has expired, a restart with the clock set back must agree.
    savePolicyClock();
    const { gate, decision, rule, reason } = refusal;
    log.debug({ work: work.kind, gate, decision, session: work.session?.id }, "refused");
    const { promptBytes } = work;
    const agent = "agent" in work ? work.agent : undefined;
    if (await this.#seal(work, { kind: "refusal", work: work.kind, gate, decision, rule, reason, promptBytes, agent }))
      return new Refused({ gate, decision, reason });
    trail.countUnsealed();
    return new Refused({ gate: "audit", ...auditRefusal(trail) });
  }

  /** If `signal` aborted because the seat was lost, seals that and throws `Refused`. */
  async refuseIfHalted(request: WorkRequest, { reason: lost }: AbortSignal): Promise<void> {
    if (lost instanceof SeatLost)
      throw await this.refuse(workOf(request), { gate: "seat", decision: "seat", rule: "seats", reason: lost.message });
  }

  /** Refuses work that passed the gates and then could not be stored. */
  refuseUnstored(work: Work, failure: StoreUnavailable): Promise<Refused> {
    return this.refuse(work, { gate: "session_keeper", ...storeRefusal(failure) });
  }

  /** Seals what is about to happen. If that fails, it must not happen: this throws `Refused`. */
  async sealFirst(work: Work, fields: WorkEntry): Promise<void> {
    if (!(await this.#seal(work, fields)))
      throw await this.refuse(work, { gate: "audit", ...auditRefusal(this.#deps.trail) });
    if (TAKES_TURNSTILE[work.kind]) await this.#turnstile.pass();
  }

  /** Seals what has already happened. If the trail is down, the entry waits for it. */
  sealAfter(work: Work, fields: WorkEntry): Promise<void> {
    this.onEntry?.(work, fields);
    return this.#deps.trail.sealEventually({ ...fields, ...this.#about(work) });
  }

  /** Seals an entry about `work`, naming its session and the policy in force. */
  async #seal(work: Work, fields: WorkEntry): Promise<boolean> {
    const { trail } = this.#deps;
    await trail.heal();
    this.onEntry?.(work, fields);
    return trail.seal({ ...fields, ...this.#about(work) });
  }

  #about(work: Work): { session: string | null; policy: string | null } {
    return {
      session: work.session?.id ?? null,
      policy: work.policy?.identity.checksum ?? null,
      ...attributionOf(work),
    };
  }
}
