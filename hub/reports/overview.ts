import type { ReplyOf } from "../../protocol/hub/api/index.ts";
import { INSTALL_STATES } from "../../protocol/hub/api/installs.ts";
import { DAY_MS } from "../../system/clock.ts";
import { listExceptions } from "../exceptions/decide.ts";
import type { Hub } from "../hub.ts";
import { countByState } from "../installs/list.ts";
import { listPolicies } from "../policies/list.ts";
import { listPools } from "../pools/list.ts";

const EXPIRY_WARNING_MS = 14 * DAY_MS;
/** A pool is low once this share of it is spent. */
const LOW_POOL = 0.8;

type Overview = ReplyOf<"GET /api/overview">;

export async function describeFleet(hub: Hub): Promise<Overview> {
  const states = await countByState(hub);
  const { policies, spread } = await listPolicies(hub, { limit: Number.POSITIVE_INFINITY, offset: 0 });
  const held = policies.map((policy) => ({
    ...policy,
    installs: spread.find(({ version }) => version === policy.version)?.installs ?? 0,
  }));
  const { pools } = await listPools(hub);
  const waiting = await listExceptions(hub, undefined, { state: "waiting", limit: 1, offset: 0 });
  return {
    installs: Object.fromEntries(
      INSTALL_STATES.map((state) => [state, states.get(state) ?? 0]),
    ) as Overview["installs"],
    waitingRequests: waiting.total,
    // A pool of nothing is a choice in the policy, and no cause for alarm.
    lowPools: pools.filter(
      (pool) => pool.waitingFor > 0 || (pool.poolUsd > 0 && pool.sealedUsd >= pool.poolUsd * LOW_POOL),
    ),
    policy: held[0] ?? null,
    expiring: held.filter(
      ({ expires, installs }, index) =>
        (index === 0 || installs > 0) && Date.parse(expires) - hub.clock() < EXPIRY_WARNING_MS,
    ),
  };
}
