import { approveProvider } from "../../../protocol/policy/endpoints.ts";
import type { Provider } from "../../../protocol/provider.ts";
import type { InForce } from "../../policy/in-force.ts";
import type { Policies } from "../../policy/policies.ts";
import { type Gate, PASS, type Verdict, type Work } from "../gate.ts";

/** Passes work only under a readable policy that lists its provider's endpoint and model. */
export function policyGate(policies: Policies): Gate {
  // Parsing every listed URL again for each keystroke would make a completion's time grow with the policy.
  const known = new WeakMap<InForce, Map<Provider, Verdict>>();
  const decide = ({ provider }: Work): Verdict => {
    const { inForce, reason } = policies.standing;
    if (!inForce) return { decision: "policy", reason };
    const verdicts = known.get(inForce) ?? new Map<Provider, Verdict>();
    let verdict = verdicts.get(provider);
    if (verdict === undefined) {
      const approval = approveProvider(inForce.policy, provider);
      verdict = approval.approved ? PASS : { decision: "policy", reason: approval.reason };
      known.set(inForce, verdicts.set(provider, verdict));
    }
    return verdict;
  };
  return { name: "policy", turn: decide, completion: decide };
}
