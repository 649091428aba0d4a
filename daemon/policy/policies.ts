import type { Config } from "../../protocol/config.ts";
import { policyChecksum } from "../../protocol/policy/parse.ts";
import type { InstallResult } from "../../protocol/rpc/policy.ts";
import type { PolicyIdentity } from "../../protocol/rpc/status.ts";
import type { Clock } from "../conversation/clock.ts";
import { failureOf, StoreUnavailable } from "../store/database.ts";
import type { Fact } from "../store/facts.ts";
import type { NewPolicyRow, PolicyRow, PolicyRows } from "../store/policies.ts";
import type { Trail } from "../trail/trail.ts";
import type { InForce } from "./in-force.ts";
import { judgeOffer, type Offer } from "./offer.ts";
import { type Standing, standingOf, unreadable } from "./standing.ts";
import { Tenure, type TenureRecord } from "./tenure.ts";
import { readTrustedKeys, type TrustedKeys } from "./trusted-keys.ts";
import { type Holding, limitsOf, seatReason, staleReason } from "./validity.ts";

const UNSTORED = -1;

export interface PoliciesDependencies {
  readonly config: Config;
  readonly installId: string;
  readonly rows: PolicyRows;
  readonly tenure: Fact<TenureRecord>;
  readonly trail: Trail;
  readonly clock: Clock;
}

export interface Delivery {
  readonly via: "file" | "url";
  /** A rejection for this reason was just sealed, so a poll that meets it again adds no entry. */
  readonly sealedBefore?: string | undefined;
}

/** Holds the policy in force in memory, so that gates read it without the store, and makes every change to it. */
export class Policies {
  readonly trusted: TrustedKeys | undefined;
  readonly #deps: PoliciesDependencies;
  #standing!: Standing;
  #row: PolicyRow | undefined;
  #tenure: Tenure | undefined;
  #changes: Promise<unknown> = Promise.resolve();

  private constructor(deps: PoliciesDependencies) {
    this.#deps = deps;
    this.trusted = deps.config.trust && readTrustedKeys(deps.config.trust);
    this.#load();
  }

  static async open(deps: PoliciesDependencies): Promise<Policies> {
    const policies = new Policies(deps);
    if (policies.#row?.sealed === 0) await policies.#seal(policies.#row, "store");
    return policies;
  }

  get standing(): Standing {
    return this.#standing;
  }

  get tenure(): Tenure | undefined {
    return this.#tenure;
  }

  /** The policy in force, as of now. */
  holding(): Holding | undefined {
    const { inForce, state } = this.#standing;
    if (!inForce || !this.#tenure) return undefined;
    const polled = state === "governed" && this.#deps.config.trust?.policyUrl !== undefined;
    return { inForce, time: this.#tenure.read(), installId: this.#deps.installId, polled };
  }

  /** Stores a bundle that met a failed store, and how far time has got if a limit has passed or that is due. */
  save(): void {
    const row = this.#row;
    if (row?.id === UNSTORED) {
      failureOf(() => {
        this.#row = this.#deps.rows.addSealed(row);
      });
    }
    const holding = this.holding();
    const limits = holding ? limitsOf(holding).filter(Number.isFinite) : [];
    if (limits.length > 0) this.#tenure?.saveIfDue(limits);
  }

  install(offer: Offer, delivery: Delivery): Promise<InstallResult> {
    return this.#inOrder(async () => {
      try {
        return await this.#install(offer, delivery);
      } catch (error) {
        if (!(error instanceof StoreUnavailable)) throw error;
        return { installed: false, problem: "rejected", reason: `The policy cannot be stored: ${error.message}.` };
      }
    });
  }

  /** Ends the binding to a bundle. It is sealed first, so that no release goes unrecorded. */
  release(): Promise<{ released?: PolicyIdentity; reason?: string }> {
    return this.#inOrder(async () => {
      const { rows, trail } = this.#deps;
      const released = this.#bound();
      if (!released) return {};
      await rows.checkWritable();
      if (!(await trail.seal({ kind: "policy", action: "released", ...released })))
        return { reason: this.#unsealable() };
      await rows.removeBundles();
      this.#load();
      return { released };
    });
  }

  async close(): Promise<void> {
    await this.#changes;
    this.save();
  }

  /** Changes run one at a time, so that the store, the trail and memory agree on their order. */
  #inOrder<Result>(change: () => Promise<Result>): Promise<Result> {
    const result = this.#changes.then(() => this.#deps.trail.heal()).then(change);
    this.#changes = result.catch(() => {});
    return result;
  }

  #load(): void {
    const failure = failureOf(() => {
      const row = this.#deps.rows.current();
      this.#adopt(row, standingOf(row, this.trusted, this.#deps.config.providers));
    });
    if (failure) this.#standing = unreadable(this.trusted ? "ungoverned" : "standalone", failure.message);
  }

  #adopt(row: PolicyRow | undefined, standing: Standing): void {
    const { tenure, clock } = this.#deps;
    const checksum = standing.inForce?.identity.checksum ?? row?.checksum ?? "";
    if (checksum !== this.#tenure?.checksum)
      this.#tenure = Tenure.of(checksum, row?.installedAt ?? clock(), tenure, clock);
    this.#row = row;
    this.#standing = standing;
  }

  #bound(): PolicyIdentity | undefined {
    const row = this.#row;
    return row?.envelope ? { name: row.name, version: row.version, checksum: row.checksum } : undefined;
  }

  async #install(offer: Offer, { via, sealedBefore }: Delivery): Promise<InstallResult> {
    const { rows, trail, clock } = this.#deps;
    // What is stored says whether this install is bound, so nothing is judged while that cannot be read.
    if (!this.#standing.inForce) this.#row = rows.current();
    const timeFor = (checksum: string): number =>
      checksum === this.#tenure?.checksum ? this.#tenure.read().latest : clock();
    const judgement = judgeOffer(offer, { trusted: this.trusted, bound: this.#bound(), timeFor });
    if (!judgement.accepted) {
      const { problem, reason } = judgement;
      const entry = { kind: "policy", action: "rejected", via, reason, fileSha256: policyChecksum(offer.bytes) };
      if (problem === "rejected" && reason !== sealedBefore) await trail.seal(entry);
      return { installed: false, problem, reason };
    }

    const next = judgement.accepted;
    const envelope = this.trusted ? offer.bytes : null;
    const changed = !this.#standing.inForce || this.#row?.checksum !== next.identity.checksum;
    // The same policy under a new signature is stored too: that is how keys rotate.
    if (changed || (envelope && !this.#row?.envelope?.equals(envelope))) {
      const row = await this.#store({ ...next.identity, source: next.source, envelope, installedAt: clock() });
      if (!(await this.#seal(row, via))) {
        if (row.id !== UNSTORED) await rows.withdraw(row);
        return { installed: false, problem: "rejected", reason: this.#unsealable() };
      }
      this.#adopt(row, { state: this.trusted ? "governed" : "standalone", inForce: next });
      this.#tenure?.save();
    }
    return { installed: true, changed, warnings: this.#refusals(next), ...next.identity };
  }

  /** A bundle takes effect even if it cannot be stored yet, or locking the database would hold off a revocation. */
  async #store(row: NewPolicyRow): Promise<PolicyRow> {
    try {
      return await this.#deps.rows.add(row);
    } catch (error) {
      if (error instanceof StoreUnavailable && row.envelope) return { ...row, id: UNSTORED, sealed: 1 };
      throw error;
    }
  }

  /** What the user should know at once of a policy that they have just put in force. */
  #refusals(inForce: InForce): string[] {
    const holding = this.holding();
    const approvals = this.#deps.config.providers.map((provider) => inForce.approval(provider));
    const reasons = approvals.map((approval) => (approval.approved ? undefined : approval.reason));
    return [...reasons, holding && staleReason(holding), holding && seatReason(holding)].filter(
      (reason) => reason !== undefined,
    );
  }

  async #seal(row: PolicyRow, via: string): Promise<boolean> {
    const { name, version, checksum, envelope } = row;
    const sealed = await this.#deps.trail.seal({
      kind: "policy",
      action: "installed",
      via,
      signed: envelope !== null,
      name,
      version,
      checksum,
    });
    // If this is lost, the next start only seals the change a second time.
    if (sealed && row.id !== UNSTORED) failureOf(() => this.#deps.rows.confirm(row));
    return sealed;
  }

  #unsealable(): string {
    return `The change cannot be sealed, because the trail cannot be written (${this.#deps.trail.outage()?.cause}).`;
  }
}
