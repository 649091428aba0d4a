import type { Kysely } from "kysely";
import type { Role } from "../../protocol/hub/api/route.ts";
import type { SeatState } from "../../protocol/hub/grant.ts";

export interface PersonRow {
  id: string;
  issuer: string;
  subject: string;
  name: string;
  email: string | null;
  /** This is a JSON list. */
  group_names: string;
  /** This is null for the first admin, who has no identity provider and never lapses. */
  signed_in_at: number | null;
  revoked_at: number | null;
}

export interface TokenRow {
  id: string;
  hash: string;
  kind: "enrolment" | "api" | "session" | "link";
  person_id: string;
  label: string;
  role: Role | null;
  team: string | null;
  uses_left: number | null;
  created_at: number;
  expires_at: number | null;
  revoked_at: number | null;
}

/** This is what an install says about itself. */
export interface Machine {
  public_key: string;
  claimed_id: string;
  host: string;
  version: string;
}

export type Flag = "forked" | "rolled_back";

export interface InstallRow extends Machine {
  id: string;
  person_id: string | null;
  token_id: string | null;
  token_team: string | null;
  team: string | null;
  seat: SeatState;
  policy_version: number | null;
  enrolled_at: number;
  last_seen: number;
  silent_at: number;
  revoked_at: number | null;
  flag: Flag | null;
  /** This is JSON, with the reason, the time and the proof. */
  flag_detail: string | null;
  syncs: number;
  /** This is the last request that was answered. */
  request_id: string | null;
  /** This is the last request of a holder of the key from whom another took over. */
  displaced_id: string | null;
  lease_id: string | null;
}

export interface PolicyRow {
  version: number;
  name: string;
  checksum: string;
  percent: number;
  halted_at: number | null;
  expires_at: number;
  published_at: number;
  published_by: string | null;
  bundle: string;
}

export interface PoolRow {
  team: string;
  month: string;
  /** This is the sum of the leases' ceilings. */
  lent: number;
  used: number;
  /** This counts the times that money was lent. It only grows, unless the database is restored. */
  loans: number;
  holders: number;
  recalled_at: number;
}

export interface LeaseRow {
  id: string;
  install_id: string;
  team: string;
  month: string;
  lent: number;
  returned: number;
  used: number;
}

export interface ExceptionRow {
  id: string;
  install_id: string;
  rule: string | null;
  secs: number | null;
  micro_usd: number | null;
  reason: string;
  state: "waiting" | "approved" | "rejected";
  asked_at: number;
  decided_at: number | null;
  decided_by: string | null;
  ends_at: number;
}

export interface TrailRow {
  install_id: string;
  number: number;
  verifier_key: string;
  size: number;
  last_hash: string;
  /** This is the tree's right edge, as hashes in base64 with spaces between. */
  edge: string;
  checkpoint: string | null;
  signed: number;
  missing: number;
}

export interface EntryRow {
  install_id: string;
  trail: number;
  seq: number;
  time: number;
  kind: string;
  team: string;
  outcome: "refused" | "observed" | null;
  rule: string | null;
  line: string;
}

export interface Amounts {
  micro_usd: number;
  tokens: number;
  requests: number;
}

/** These are the tables of migrations/hub/. */
export interface Tables {
  head: {
    id: 1;
    tick: number;
    policy_changes: number;
    restored_at: number | null;
    status: "live" | "backup" | "moved";
  };
  wakes: { subject: string; tick: number };
  people: PersonRow;
  tokens: TokenRow;
  enrolments: Machine & { code: string; expires_at: number; confirmed_at: number | null };
  installs: InstallRow;
  policies: PolicyRow;
  pools: PoolRow;
  leases: LeaseRow;
  exceptions: ExceptionRow;
  trails: TrailRow;
  entries: EntryRow;
  spend: Amounts & Record<"day" | "install_id" | "team" | "repository" | "agent" | "model", string>;
  team_spend: Amounts & Record<"day" | "team", string>;
  refusals: Record<"day" | "install_id" | "team" | "rule", string> & { refused: number; observed: number };
}

/** This is the database, or a transaction in it. */
export type Database = Kysely<Tables>;
