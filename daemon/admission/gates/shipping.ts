import { type Gate, type GateVerdict, PASS } from "../gate.ts";
import type { Work } from "../work.ts";

/** Refuses while an entry older than the policy's `max_lag_secs` has reached none of the receivers. */
export function shippingGate(receivers: readonly { lagMs(): number }[]): Gate {
  const decide = ({ policy }: Work): GateVerdict => {
    const limit = policy?.parsed.shipping.max_lag_secs;
    if (limit === undefined || receivers.some((each) => each.lagMs() < limit * 1000)) return PASS;
    return {
      decision: "audit_shipping",
      rule: "max_lag_secs",
      reason:
        `The trail has gone unshipped for longer than the policy's ${limit} s; ` +
        "`garrison status` shows why, and `garrison trail ship` tries again now.",
    };
  };
  return { name: "shipping", turn: decide, completion: decide, gateway: decide };
}
