import * as z from "zod";
import { keyText } from "./signed.ts";
import { count, microUsd, month, opaqueId, time } from "./values.ts";

/** `pending` has no team, and `lapsed` has a person who must sign in again. Only `ok` may work. */
export const SEAT_STATES = ["ok", "pending", "lapsed", "revoked"] as const;
export const EXCEPTION_STATES = ["waiting", "approved", "rejected", "ended"] as const;

/**
 * A lease is a part of a team's pool. Its ceiling is `lent - returned`. The hub only raises `lent` and the daemon only
 * raises `returned`, so a message that is repeated or late adds nothing. Spend counts from zero under each id.
 */
const lease = z.object({
  id: opaqueId,
  team: z.string(),
  /** The lease is charged to this month, and stays valid after it until a grant brings another. */
  month,
  lent: microUsd,
  returned: microUsd,
  /** The daemon is asked to return whatever it has unspent beyond this, and to sync again once less than half is left. */
  keep: microUsd,
  /** These are the team's pool, and what no install has spent of it, as far as the hub knows. */
  pool: microUsd,
  poolLeft: microUsd,
  /** This says why the hub lent less than was needed, if it did. */
  shortage: z.enum(["pool_spent", "hub_restored", "flagged"]).nullable(),
});

const exception = z.object({
  id: opaqueId,
  state: z.enum(EXCEPTION_STATES),
  rule: z.string().nullable(),
  microUsd: microUsd.nullable(),
  /** An approved exception to a rule ends at this time. */
  expires: time.nullable(),
  /** Approved money is added to this month. */
  month: month.nullable(),
});

/** This is what the hub signs for one install. The daemon holds all of it to the signed policy. */
export const grantSchema = z.object({
  hub: z.string(),
  key: keyText,
  /** This is the id of the request that the grant answers. */
  request: opaqueId,
  /** The next request carries this. */
  token: z.string().max(4096),
  /** This is the person's opaque id, or null for a machine. */
  person: z.string().nullable(),
  team: z.string().nullable(),
  seat: z.enum(SEAT_STATES),
  /** The grant lives this long from when its request was first stored, and never longer than `grant_secs`. */
  lifeSecs: count,
  signInBy: time.nullable(),
  /** This is the checksum of the policy that the hub judged by. The daemon may hold a newer one. */
  policy: z.string(),
  lease: lease.nullable(),
  /** These are the install's requests that wait or are in force, and its latest others. */
  exceptions: z.array(exception).max(200),
  /** The hub has stored this many entries of the trail with this origin. It is null until the hub has any. */
  trail: z.object({ origin: z.string(), size: count }).nullable(),
  /** While this is set, the hub takes no entries of a trail that disagrees with its own copy. */
  flag: z.enum(["forked", "rolled_back"]).nullable(),
});

export type Grant = z.output<typeof grantSchema>;
export type Lease = z.output<typeof lease>;
export type GrantedException = z.output<typeof exception>;
export type SeatState = Grant["seat"];
