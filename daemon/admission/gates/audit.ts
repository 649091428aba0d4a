import type { Trail } from "../../trail/trail.ts";
import { type Gate, type Objection, PASS, type Verdict } from "../gate.ts";

/** Refuses while the trail cannot be written, since a refusal could not be recorded either. */
export function auditGate(trail: Trail): Gate {
  const verdict = (): Verdict => (trail.outage() ? auditObjection(trail) : PASS);
  const decide = (): Verdict | Promise<Verdict> => (trail.outage() ? trail.heal().then(verdict) : PASS);
  return { name: "audit", turn: decide, completion: decide };
}

export function auditObjection(trail: Trail): Objection {
  const { cause = "it is not keeping up", damaged } = trail.outage() ?? {};
  return {
    decision: "audit_degraded",
    reason: damaged
      ? `The trail is damaged (${cause}); put its files back as they were, or run \`garrison trail reset\` to set them aside and begin the next.`
      : `The trail cannot be written (${cause}); work resumes by itself once that is put right.`,
  };
}
