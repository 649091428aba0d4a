import pLimit from "p-limit";
import type { Config } from "../../protocol/config/load.ts";
import type { InstallResult } from "../../protocol/methods/policy.ts";
import type { PolicyIdentity } from "../../protocol/methods/status.ts";
import type { CompiledPolicy } from "../../protocol/policy/compiled.ts";
import { policyChecksum } from "../../protocol/policy/parse.ts";
import type { NewEntry } from "../../protocol/trail/entries.ts";
import type { Clock } from "../../system/clock.ts";
import { failureOf, StoreUnavailable } from "../store/database.ts";
import { type NewPolicyRow, type PolicyRow, type PolicyRows, UNSTORED } from "../store/policies.ts";
import type { Trail } from "../trail/trail.ts";
import { judgeCandidate, type PolicyCandidate } from "./candidate.ts";
import type { Policies } from "./policies.ts";
import { seatReason, staleReason } from "./validity.ts";

export interface ChangesDependencies {
  readonly config: Config;
  readonly policies: Policies;
  readonly rows: PolicyRows;
  readonly trail: Trail;
  readonly clock: Clock;
  /** Seals what was done under the policy that is about to go. */
  readonly beforeChange: () => Promise<void>;
}

export interface Delivery {
  readonly via: "file" | "url" | "hub";
  /** A rejection for this reason was just sealed, so a poll that meets it again adds no entry. */
  readonly sealedBefore?: string | undefined;
}

/**
 * Installs and releases policies, one change at a time, so that the store, the trail and memory agree on their order.
 */
export class PolicyChanges {
  readonly #deps: ChangesDependencies;
  readonly #mutex = pLimit(1);

  constructor(deps: ChangesDependencies) {
    this.#deps = deps;
  }

  /** Seals a change that a crash left stored and unsealed. */
  async sealUnsealed(): Promise<void> {
    const { row } = this.#deps.policies;
    if (row?.sealed === 0) await this.#seal(row, "store");
  }

  install(candidate: PolicyCandidate, delivery: Delivery): Promise<InstallResult> {
    return this.#inOrder(() => this.#install(candidate, delivery)).catch((error: unknown) => {
      if (!(error instanceof StoreUnavailable)) throw error;
      return { installed: false, problem: "rejected", reason: `The policy cannot be stored: ${error.message}.` };
    });
  }

  /** Ends the binding to a bundle. It is sealed first, so that no release goes unrecorded. */
  release(): Promise<{ released?: PolicyIdentity; reason?: string }> {
    return this.#inOrder(async () => {
      const { policies, rows, trail } = this.#deps;
      const released = bindingOf(this.#current());
      if (!released) return {};
      await rows.checkWritable();
      await this.#deps.beforeChange();
      if (!(await trail.seal({ kind: "policy", action: "released", ...released })))
        return { reason: this.#unsealableReason() };
      await rows.release(released);
      policies.load();
      return { released };
    });
  }

  async close(): Promise<void> {
    await this.#mutex(() => {});
  }

  #inOrder<Result>(change: () => Promise<Result>): Promise<Result> {
    return this.#mutex(() => this.#deps.trail.heal().then(change));
  }

  /** What is stored says whether this install is bound, so this throws while that cannot be read. */
  #current(): PolicyRow | undefined {
    const { policies, rows } = this.#deps;
    return policies.current.inForce ? policies.row : rows.current();
  }

  async #install(candidate: PolicyCandidate, { via, sealedBefore }: Delivery): Promise<InstallResult> {
    const { policies, rows, trail, clock } = this.#deps;
    const { trusted, policyClock } = policies;
    const current = this.#current();
    const timeFor = (checksum: string): number =>
      checksum === policyClock?.checksum ? policyClock.read().latest : clock();
    const bound = bindingOf(current);
    const { name, policyUrl } = this.#deps.config.trust ?? {};
    // Otherwise a revoked install could release its bundle, and install an older one or another team's.
    const remembers = !bound && via !== "url" && (name ?? policyUrl) !== undefined;
    const released = remembers ? rows.lastReleased() : undefined;
    const hubKeys = policies.current.inForce?.parsed.hub?.keys ?? [];
    const verdict = judgeCandidate(candidate, { trusted, bound, released, timeFor, hubKeys });
    if (!verdict.accepted) {
      const { problem, reason } = verdict;
      const entry: NewEntry = {
        kind: "policy",
        action: "rejected",
        via,
        reason,
        fileSha256: policyChecksum(candidate.bytes),
      };
      if (problem === "rejected" && reason !== sealedBefore) await trail.seal(entry);
      return { installed: false, problem, reason };
    }

    const next = verdict.accepted;
    const envelope = trusted ? candidate.bytes : null;
    const changed = !policies.current.inForce || current?.checksum !== next.identity.checksum;
    // The same policy under a new signature is stored too: that is how keys rotate.
    if (changed || (envelope && !current?.envelope?.equals(envelope))) {
      if (changed) await this.#deps.beforeChange();
      const row = await this.#store({ ...next.identity, source: next.source, envelope, installedAt: clock() });
      if (!(await this.#seal(row, via))) {
        if (row.id !== UNSTORED) await rows.withdraw(row);
        return { installed: false, problem: "rejected", reason: this.#unsealableReason() };
      }
      policies.adopt(row, { state: trusted ? "governed" : "standalone", inForce: next });
      policies.policyClock?.save();
    }
    return { installed: true, changed, warnings: this.#warningsFor(next), ...next.identity };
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

  /** Returns what the user should know at once of a policy that they have just put in force. */
  #warningsFor(inForce: CompiledPolicy): string[] {
    const timed = this.#deps.policies.timed();
    // A provider with no model is judged by the model that each request names.
    const approvals = this.#deps.config.providers
      .filter((provider) => provider.type === "builtin" || provider.model !== "")
      .map((provider) => inForce.approval(provider));
    const reasons = approvals.map((approval) => (approval.approved ? undefined : approval.reason));
    return [...reasons, timed && staleReason(timed), timed && seatReason(timed)].filter(
      (reason) => reason !== undefined,
    );
  }

  async #seal(row: PolicyRow, via: string): Promise<boolean> {
    const { name, version, checksum, envelope } = row;
    const entry: NewEntry = {
      kind: "policy",
      action: "installed",
      via,
      signed: envelope !== null,
      name,
      version,
      checksum,
    };
    const sealed = await this.#deps.trail.seal(entry);
    // If this is lost, the next start only seals the change a second time.
    if (sealed && row.id !== UNSTORED) failureOf(() => this.#deps.rows.confirm(row));
    return sealed;
  }

  #unsealableReason(): string {
    return `The change cannot be sealed, because the trail cannot be written (${this.#deps.trail.checkOutage()?.cause}).`;
  }
}

function bindingOf(row: PolicyRow | undefined): PolicyIdentity | undefined {
  return row?.envelope ? { name: row.name, version: row.version, checksum: row.checksum } : undefined;
}
