import type { Trail } from "../../trail/trail.ts";
import { type Gate, type Objection, PASS, type Verdict } from "../gate.ts";

/** Refuses while the trail cannot be written, since a refusal could not be recorded either. */
export function auditGate(trail: Trail): Gate {
  const verdict = (): Verdict => (trail.failure() === undefined ? PASS : auditObjection(trail));
  const decide = (): Verdict | Promise<Verdict> => (verdict() === PASS ? PASS : trail.heal().then(verdict));
  return { name: "audit", turn: decide, completion: decide };
}

export function auditObjection(trail: Trail): Objection {
  return {
    decision: "audit_degraded",
    reason:
      `The trail cannot be written (${trail.failure() ?? "it is not keeping up"}); ` +
      "work resumes by itself once it can be, and `garrison status` shows where the file is.",
  };
}
