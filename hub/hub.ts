import type { Clock } from "../system/clock.ts";
import type { Log } from "../system/log.ts";
import type { HubConfig } from "./folder/config.ts";
import type { HubKeys } from "./folder/keys.ts";
import type { PolicyCache } from "./policies/cache.ts";
import type { Database } from "./store/tables.ts";
import type { Waiters } from "./waiters.ts";

/** This is what every operation of a hub needs. All that hub processes must agree on is in the database. */
export interface Hub {
  readonly config: HubConfig;
  readonly keys: HubKeys;
  readonly db: Database;
  readonly clock: Clock;
  readonly log: Log;
  readonly policies: PolicyCache;
  readonly waiters: Waiters;
  /** This is set in a demo, whose fleet is generated. */
  readonly generated: boolean;
  /** Call this after money was lent, so that a later restore of the database is noticed. */
  readonly onLent: () => void;
}
