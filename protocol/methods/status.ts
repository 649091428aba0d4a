import type { DialectName, ProviderType } from "../config/provider.ts";
import type { Refusal, WorkKind } from "../rpc/errors.ts";
import type { RunView } from "./run.ts";

export type AdmissionStatus = { readonly admitted: true } | ({ readonly admitted: false } & Refusal);

export interface PolicyIdentity {
  readonly name: string;
  readonly version: number;
  readonly checksum: string;
}

export interface PollStatus {
  readonly url: string;
  /** This is when the bundle was installed or last confirmed. */
  readonly confirmedAt?: string | undefined;
  readonly graceEndsAt?: string | undefined;
  readonly lastPollAt?: string | undefined;
  readonly lastError?: string | undefined;
}

export interface PolicyStatus {
  readonly governance: {
    readonly state: "standalone" | "governed" | "ungoverned";
    readonly bundle?: PolicyIdentity | undefined;
  };
  /** This is absent when no readable policy applies. */
  readonly inForce?:
    | (PolicyIdentity & { readonly origin: "builtin" | "installed" | "bundle"; readonly expires?: string | undefined })
    | undefined;
  readonly poll?: PollStatus | undefined;
}

/** This describes one cap of the budget. `held` is reserved by requests in flight. */
export interface CapStatus {
  readonly cap: number | null;
  readonly spent: number;
  readonly held: number;
}

export interface BudgetStatus {
  readonly mode: "enforce" | "observe";
  readonly tokensToday: CapStatus;
  readonly usdThisMonth: CapStatus;
  readonly tokensPerSession: number | null;
  /** This is present if the install's team has a pool. */
  readonly pool?: PoolStatus | undefined;
}

/** These amounts are in dollars. */
export interface PoolStatus {
  readonly team: string;
  readonly cap: number;
  /** No install of the team has spent this much, as far as the hub last knew. It is null without a lease. */
  readonly left: number | null;
  /** This is the part that the hub has lent to this install. */
  readonly lease: CapStatus & { readonly cap: number };
}

export interface HubException {
  readonly id: string;
  readonly state: "waiting" | "approved" | "rejected" | "ended";
  readonly rule?: string | undefined;
  readonly usd?: number | undefined;
  readonly until?: string | undefined;
}

export interface HubStatus {
  readonly url: string;
  /** This is what the last grant says, or `none` without one that counts. A signed seat outranks it. */
  readonly seat: "ok" | "pending" | "lapsed" | "revoked" | "none";
  readonly signedSeat: boolean;
  /** This says why the install has no valid seat. */
  readonly problem?: string | undefined;
  readonly team?: string | undefined;
  /** This is the hub's opaque id of the person. A machine has none. */
  readonly person?: string | undefined;
  readonly grantEndsAt?: string | undefined;
  readonly signInBy?: string | undefined;
  readonly lastSyncAt?: string | undefined;
  readonly lastError?: string | undefined;
  readonly flag?: "forked" | "rolled_back" | undefined;
  readonly exceptions: readonly HubException[];
  readonly shipping: ShippingStatus;
}

export interface AuditStatus {
  readonly state: "healthy" | "degraded";
  readonly trail: string;
  readonly sequence: number;
  readonly chainHead: string;
  /** This counts the entries that the checkpoint covers. */
  readonly signed: number;
  readonly reason?: string | undefined;
  /** This counts refusals that could not be sealed. The next `recovery` entry gives this count. */
  readonly unsealedRefusals: number;
}

export interface ShippingStatus {
  /** This is absent when no collector is set. */
  readonly url?: string | undefined;
  /** This is the last entry that the collector has taken. */
  readonly shipped: number;
  readonly pending: number;
  /** This is the age of the oldest pending entry. */
  readonly lagSecs: number;
  readonly lastError?: string | undefined;
  /**
   * `rejected` counts the records that the collector dropped in a partial success. `remark` is the last thing that it
   * said of one.
   */
  readonly rejected: number;
  readonly remark?: string | undefined;
}

export type RouteState =
  "routed" | "observe_only" | "switched_off" | "target_missing" | "target_denied" | "snapshot_failed";

export interface RouteStatus {
  readonly id: string;
  readonly subject: string;
  readonly capability: string;
  readonly to: string;
  readonly whenUnavailable: "deny" | "ask" | "local";
  readonly state: RouteState;
  /** This is false until a session has listed its tools. Until then the target is taken to exist. */
  readonly checked: boolean;
  readonly text: string;
}

export interface CompletionStatus {
  readonly limit: number;
  readonly inFlight: number;
  readonly served: number;
  readonly cached: number;
  readonly empty: number;
  readonly refused: number;
  readonly dropped: number;
  readonly timedOut: number;
  readonly cancelled: number;
  readonly failed: number;
}

export interface ProviderStatus {
  readonly name: string;
  readonly type: ProviderType;
  readonly endpoint?: string | undefined;
  readonly model?: string | undefined;
  readonly usedFor: readonly WorkKind[];
  /** This says why no call can succeed, such as a missing API key. */
  readonly problem?: string | undefined;
  readonly lastFailure?: { readonly time: string; readonly reason: string; readonly recovered: boolean } | undefined;
  /** The provider asked for no request before this time. */
  readonly heldUntil?: string | undefined;
}

/** This describes the index by which the text of one project's excluded files is recognised. */
export interface CopyIndexStatus {
  readonly project: string;
  readonly ready: boolean;
  readonly files: number;
  /** This counts the versions of excluded files in git's index, stashes and history. */
  readonly versions: number;
  /** Each of these says what the index leaves out. */
  readonly leftOut: readonly string[];
}

export interface GatewayStatus {
  /** This is absent while the gateway does not listen. */
  readonly url?: string | undefined;
  /** This counts the keys that are not revoked. */
  readonly keys: number;
  /** These count the requests that are open now, and those since the daemon started. */
  readonly open: number;
  readonly requests: number;
  readonly refused: number;
  /** This is why it cannot listen, though it has keys. */
  readonly problem?: string | undefined;
  /** These are the dialects that a provider speaks, for which a request would be admitted now. */
  readonly dialects: readonly DialectName[];
  readonly admission: AdmissionStatus;
}

export interface Status {
  readonly agent: "garrison";
  readonly version: string;
  readonly protocolVersion: 1;
  readonly pid: number;
  readonly install: { readonly id: string; readonly key: string; readonly team?: string | undefined };
  readonly admission: { readonly turn: AdmissionStatus; readonly completion: AdmissionStatus };
  readonly policy: PolicyStatus;
  /** This is absent for an install with no hub. */
  readonly hub?: HubStatus | undefined;
  readonly budget: BudgetStatus;
  readonly routes: readonly RouteStatus[];
  readonly copies: readonly CopyIndexStatus[];
  readonly audit: AuditStatus;
  readonly shipping: ShippingStatus;
  readonly completions: CompletionStatus;
  readonly gateway: GatewayStatus;
  readonly runs: readonly RunView[];
  readonly providers: readonly ProviderStatus[];
  readonly sessions: { readonly open: number; readonly running: number };
  readonly config: { readonly path: string; readonly changed: boolean };
  /** These need attention but refuse no work. Each is a sentence with its fix. */
  readonly warnings: readonly string[];
}
