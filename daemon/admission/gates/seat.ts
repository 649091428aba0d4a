import type { Policies } from "../../policy/policies.ts";
import { seatReason } from "../../policy/validity.ts";
import { type Gate, PASS, type Verdict } from "../gate.ts";

/** Refuses an install whose seat is revoked or expired, or is required and missing. */
export function seatGate(policies: Policies): Gate {
  const decide = (): Verdict => {
    const holding = policies.holding();
    const reason = holding && seatReason(holding);
    return reason === undefined ? PASS : { decision: "seat", reason };
  };
  return { name: "seat", turn: decide, completion: decide };
}
