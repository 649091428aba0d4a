import { claimIn, type HubKeys } from "../folder/keys.ts";
import type { Identity } from "../people/people.ts";
import type { LeaseRow } from "../store/tables.ts";

/**
 * A receipt is the token in a grant, which the install hands back with its next request. It shows which reply the
 * install last saw, and it holds what a hub that was restored from a backup needs to catch up.
 */
export interface Receipt {
  readonly install: string;
  /** This is the request that was answered, and how many had been by then. */
  readonly request: string;
  readonly syncs: number;
  readonly at: number;
  /** The grant reflects all news up to this tick. */
  readonly tick: number;
  readonly team: string | null;
  readonly revoked: boolean;
  readonly tokenTeam: string | null;
  /** Of the person's groups, only the one that gave them their team is here. */
  readonly person: (Identity & { readonly id: string; readonly signedInAt: number }) | null;
  readonly policy: { readonly version: number; readonly checksum: string; readonly percent: number };
  readonly lease: LeaseRow | null;
}

export function stampReceipt(keys: HubKeys, receipt: Receipt): string {
  return keys.stamp("receipt", receipt);
}

/**
 * Returns the request whose reply an install last saw. Its own signature is proof enough of that, so it keeps its
 * lease even if the key that stamped its receipt has been deleted.
 */
export function lastAnswered(token: string | null): string | null {
  const request = token === null ? null : (claimIn(token) as Partial<Receipt> | null | undefined)?.request;
  return typeof request === "string" ? request : null;
}

/** Returns a request's receipt, if this hub gave it to that install. */
export function readReceipt(keys: HubKeys, install: string, token: string | null): Receipt | undefined {
  const receipt = keys.unstamp<Receipt>("receipt", token);
  return receipt?.install === install ? receipt : undefined;
}
