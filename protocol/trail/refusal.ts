import type { Entry } from "./entries.ts";

export interface Refusal {
  readonly gate: unknown;
  readonly rule: unknown;
}

/** A call that was denied, or stopped by a rule as it ran, counts as a refusal under the name `tool`. */
export function refusalIn({ kind, gate, rule, decision, decidedBy }: Entry): Refusal | undefined {
  if (kind === "refusal") return { gate, rule: rule ?? "(no rule)" };
  if (kind === "tool_result" && rule !== undefined) return { gate: "tool", rule };
  if (kind !== "tool" || decision !== "deny") return undefined;
  if (decidedBy === "mode") return { gate: "tool", rule: "(the session only reads)" };
  if (decidedBy === "unattended") return { gate: "tool", rule: "(nobody to ask)" };
  const unapproved = decidedBy === "user" ? "(the user said no)" : "(no answer)";
  return { gate: "tool", rule: decidedBy === "rule" ? rule : unapproved };
}
