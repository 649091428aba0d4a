import type { Config } from "../../protocol/config/load.ts";
import type { CompiledPolicy } from "../../protocol/policy/compiled.ts";
import type { Projects } from "../../protocol/policy/scopes/project.ts";
import { type Clock, DAY_MS } from "../../system/clock.ts";
import type { PolicySnapshot } from "../conversation/session.ts";
import { failureOf } from "../store/database.ts";
import { type PolicyRow, type PolicyRows, UNSTORED } from "../store/policies.ts";
import type { StoredValue } from "../store/stored-value.ts";
import { PolicyClock, type PolicyClockRecord } from "./clock.ts";
import type { Grants, HeldGrant } from "./grants.ts";
import { type Grantee, type HubTerms, hubTerms } from "./hub-terms.ts";
import { type PolicyState, stateOf, unreadable } from "./state.ts";
import { readTrustedKeys, type TrustedKeys } from "./trusted-keys.ts";
import { hasExpired, limitsOf, seatReason, staleReason, type TimedPolicy } from "./validity.ts";

export interface PoliciesDependencies {
  readonly config: Config;
  readonly installId: string;
  /** This is the install's public key, as a grant names it. */
  readonly installKey: string;
  readonly grants: Grants;
  readonly projects: Projects;
  readonly rows: PolicyRows;
  readonly policyClock: StoredValue<PolicyClockRecord>;
  readonly clock: Clock;
}

/** Holds the policy in force in memory, so that gates read it without the store. Only `PolicyChanges` changes it. */
export class Policies {
  readonly trusted: TrustedKeys | undefined;
  readonly grantee: Grantee;
  /** This is told whenever another policy may have come into force. */
  onChange: () => void = () => {};
  readonly #deps: PoliciesDependencies;
  #current!: PolicyState;
  #row: PolicyRow | undefined;
  #policyClock: PolicyClock | undefined;
  /** The hub's terms are worked out once for each policy, grant and day, and again when something in them ends. */
  #terms: { inForce: CompiledPolicy; held: HeldGrant | undefined; day: number; value: HubTerms } | undefined;

  constructor(deps: PoliciesDependencies) {
    this.#deps = deps;
    this.trusted = deps.config.trust && readTrustedKeys(deps.config.trust);
    this.grantee = { installId: deps.installId, key: deps.installKey, roots: this.trusted?.keys ?? [] };
    this.load();
  }

  get current(): PolicyState {
    return this.#current;
  }

  /** This is the stored row that the current state came from. */
  get row(): PolicyRow | undefined {
    return this.#row;
  }

  get policyClock(): PolicyClock | undefined {
    return this.#policyClock;
  }

  /** Returns the policy as it applies now to work at `root`. With no root, no repository's rules apply. */
  snapshot(root: string | undefined): PolicySnapshot {
    const timed = this.timed();
    const project = root === undefined ? undefined : this.#deps.projects.at(root);
    if (!timed) {
      const reason = this.#current.reason ?? "No policy is in force.";
      return { policy: undefined, project, policyProblem: { decision: "policy", reason }, seatProblem: undefined };
    }
    const stale = staleReason(timed);
    const { inForce, installId: install, time, hub } = timed;
    const team = hub ? hub.team : inForce.teamOf(install);
    const remotes = inForce.parsed.repositories.length > 0 ? project?.remotes() : undefined;
    return {
      policy: inForce.within({ team, install, remotes, now: time.latest, granted: hub?.granted }),
      project,
      policyProblem:
        stale === undefined
          ? undefined
          : { decision: "policy_stale", rule: hasExpired(timed) ? "expires" : "offline_grace_secs", reason: stale },
      seatProblem: seatReason(timed),
    };
  }

  /** Returns the policy in force, as of now. */
  timed(): TimedPolicy | undefined {
    const { inForce, state } = this.#current;
    if (!inForce || !this.#policyClock) return undefined;
    const polled = state === "governed" && this.#deps.config.trust?.policyUrl !== undefined;
    return { inForce, time: this.#policyClock.read(), installId: this.#deps.installId, polled, hub: this.hubTerms() };
  }

  /** Returns what the hub's grant is worth now, if the policy has a hub. */
  hubTerms(): HubTerms | undefined {
    const { inForce } = this.#current;
    if (!inForce?.parsed.hub) return undefined;
    const { grants } = this.#deps;
    const [known, now, held] = [this.#terms, grants.now(), grants.held];
    const day = Math.floor(now.time / DAY_MS);
    const ended = known !== undefined && now.elapsed >= known.value.changesAt;
    if (!ended && known?.inForce === inForce && known.held === held && known.day === day) return known.value;
    if (ended) grants.saveSoon();
    this.#terms = { inForce, held, day, value: hubTerms(inForce, inForce.parsed.hub, held, this.grantee, now) };
    return this.#terms.value;
  }

  /** Stores a bundle that met a failed store, and how far time has got if a limit has passed or that is due. */
  save(): void {
    const row = this.#row;
    if (row?.id === UNSTORED) {
      failureOf(() => {
        this.#row = this.#deps.rows.addSealed(row);
      });
    }
    const timed = this.timed();
    const limits = timed ? limitsOf(timed).filter(Number.isFinite) : [];
    if (limits.length > 0) this.#policyClock?.saveIfDue(limits);
    this.#deps.grants.saveIfDue();
  }

  load(): void {
    const failure = failureOf(() => {
      const { rows, config } = this.#deps;
      const row = rows.current();
      this.adopt(row, stateOf(row, this.trusted, config.providers, rows.lastReleased() !== undefined));
    });
    if (failure) this.#current = unreadable(this.trusted ? "ungoverned" : "standalone", failure.message);
  }

  adopt(row: PolicyRow | undefined, current: PolicyState): void {
    const { policyClock, clock } = this.#deps;
    const checksum = current.inForce?.identity.checksum ?? row?.checksum ?? "";
    if (checksum !== this.#policyClock?.checksum)
      this.#policyClock = PolicyClock.of(checksum, row?.installedAt ?? clock(), policyClock, clock);
    this.#row = row;
    this.#current = current;
    this.onChange();
  }
}
