import type { Config } from "../../protocol/config.ts";
import { Unusable } from "../../protocol/exit.ts";
import { decodeText } from "../../protocol/files/text.ts";
import { approveProvider } from "../../protocol/policy/endpoints.ts";
import type { InstallResult, ShowResult } from "../../protocol/rpc/policy.ts";
import type { PolicyStatus } from "../../protocol/rpc/status.ts";
import type { Clock } from "../conversation/clock.ts";
import { failureOf, StoreUnavailable } from "../store/database.ts";
import type { PolicyRow, PolicyRows } from "../store/policies.ts";
import type { Trail } from "../trail/trail.ts";
import {
  builtinPolicy,
  type InForce,
  identify,
  readPolicy,
  type Standing,
  storedStanding,
  UNGOVERNED,
  unreadable,
} from "./in-force.ts";

export interface PoliciesDependencies {
  readonly config: Config;
  readonly rows: PolicyRows;
  readonly trail: Trail;
  readonly clock: Clock;
}

/** Holds the policy in force in memory, so that gates read it without touching the store. */
export class Policies {
  readonly #deps: PoliciesDependencies;
  #standing: Standing = UNGOVERNED;
  #changes: Promise<unknown> = Promise.resolve();

  private constructor(deps: PoliciesDependencies) {
    this.#deps = deps;
  }

  static async load(deps: PoliciesDependencies): Promise<Policies> {
    const policies = new Policies(deps);
    if (!deps.config.trust) await policies.#load();
    return policies;
  }

  get standing(): Standing {
    return this.#standing;
  }

  /** Changes run one at a time, so that the store, the trail and memory agree on their order. */
  install(source: Buffer, fileName: string): Promise<InstallResult> {
    const result = this.#changes.then(() => this.#install(source, fileName));
    this.#changes = result.catch(() => {});
    return result;
  }

  status(): PolicyStatus {
    const { inForce } = this.#standing;
    return {
      governance: { state: this.#deps.config.trust ? "ungoverned" : "standalone" },
      inForce: inForce && { ...identify(inForce), origin: inForce.origin },
    };
  }

  show(): ShowResult {
    const { inForce, reason } = this.#standing;
    return { ...this.status(), text: inForce && decodeText(inForce.source, "the policy"), reason };
  }

  async #load(): Promise<void> {
    let row: PolicyRow | undefined;
    const failure = failureOf(() => {
      row = this.#deps.rows.newest();
    });
    if (failure) this.#standing = unreadable(failure.message);
    else this.#standing = row ? storedStanding(row) : { inForce: builtinPolicy(this.#deps.config.providers) };
    if (row && !row.sealed && this.#standing.inForce) await this.#seal(row.id, this.#standing.inForce);
  }

  async #install(source: Buffer, fileName: string): Promise<InstallResult> {
    const { config, rows, trail, clock } = this.#deps;
    if (config.trust) {
      const reason = "garrison.toml has [trust], so only a signed bundle counts, and this version cannot verify one.";
      await trail.seal({ kind: "policy", action: "rejected", reason });
      return { installed: false, problem: "rejected", reason };
    }
    try {
      const next = readPolicy(source, fileName, "installed");
      const current = this.#standing.inForce;
      const changed = current?.origin !== "installed" || current.checksum !== next.checksum;
      if (changed) {
        await trail.heal();
        const id = await rows.add(source, next.checksum, clock());
        if (!(await this.#seal(id, next))) {
          await rows.withdraw(id);
          const reason = `The change cannot be sealed, because the trail cannot be written (${trail.failure()}).`;
          return { installed: false, problem: "rejected", reason };
        }
        this.#standing = { inForce: next };
      }
      const warnings = config.providers.flatMap((provider) => {
        const approval = approveProvider(next.policy, provider);
        return approval.approved ? [] : [approval.reason];
      });
      return { installed: true, changed, warnings, ...identify(next) };
    } catch (error) {
      if (error instanceof Unusable) return { installed: false, problem: "invalid", reason: error.message };
      if (!(error instanceof StoreUnavailable)) throw error;
      return { installed: false, problem: "rejected", reason: `The policy cannot be stored: ${error.message}.` };
    }
  }

  async #seal(id: number, inForce: InForce): Promise<boolean> {
    const sealed = await this.#deps.trail.seal({ kind: "policy", action: "installed", ...identify(inForce) });
    // If this is lost, the next start only seals the change a second time.
    if (sealed) failureOf(() => this.#deps.rows.confirm(id));
    return sealed;
  }
}
