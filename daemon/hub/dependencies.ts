import type { Clock } from "../../system/clock.ts";
import type { Log } from "../../system/log.ts";
import type { HttpClient } from "../../system/net/client.ts";
import type { CompletionTotals } from "../budget/completion-totals.ts";
import type { Pool } from "../budget/pool.ts";
import type { PolicyChanges } from "../policy/changes.ts";
import type { Grants } from "../policy/grants.ts";
import type { Policies } from "../policy/policies.ts";
import type { Install } from "../trail/install.ts";
import type { Cursor } from "../trail/shipping/cursor.ts";
import type { Trail } from "../trail/trail.ts";

export interface HubDependencies {
  readonly install: Install;
  readonly policies: Policies;
  readonly changes: PolicyChanges;
  readonly grants: Grants;
  readonly pool: Pool;
  readonly totals: CompletionTotals;
  readonly trail: Trail;
  readonly openCursor: () => Cursor;
  readonly http: HttpClient;
  readonly clock: Clock;
  readonly log: Log;
}

/** Returns the hub to talk to: the policy's, or while there is no policy, the last one that this install asked. */
export function hubUrlOf({ policies, grants }: HubDependencies): string | undefined {
  const { inForce } = policies.current;
  if (!policies.trusted) return undefined;
  return inForce ? inForce.parsed.hub?.url : grants.hub;
}
