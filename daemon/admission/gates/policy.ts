import type { Policies } from "../../policy/policies.ts";
import { staleReason } from "../../policy/validity.ts";
import { type Gate, PASS, type Verdict, type Work } from "../gate.ts";

/** Passes work only under a readable, current policy that lists its provider's endpoint and model. */
export function policyGate(policies: Policies): Gate {
  const decide = ({ provider }: Work): Verdict => {
    const holding = policies.holding();
    if (!holding) return { decision: "policy", reason: policies.standing.reason ?? "No policy is in force." };
    const stale = staleReason(holding);
    if (stale !== undefined) return { decision: "policy_stale", reason: stale };
    const approval = holding.inForce.approval(provider);
    return approval.approved ? PASS : { decision: "policy", reason: approval.reason };
  };
  return { name: "policy", turn: decide, completion: decide };
}
