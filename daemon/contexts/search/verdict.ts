import type { Candidate } from "./evidence.ts";

export type Verdict = "attach" | "ask" | "none";

const ATTACH_CONFIDENCE = 0.81;
const ASK_FIT = 0.33;
const LEAST_LEAD = 0.1;
const FULL_LEAD = 0.38;
/** What some context would score by chance in a large collection; a small one has no such rival. */
const CHANCE_SCORE = 0.3;

/** A clear winner both explains the query and leads the runner-up. */
export function verdictOf([first, second]: readonly Candidate[]): Verdict {
  if (first === undefined || !first.sharesSubject) return "none";
  const lead = 1 - Math.max(second?.score ?? 0, CHANCE_SCORE) / first.score;
  const confidence = first.fit + Math.min(lead, FULL_LEAD);
  if (lead >= LEAST_LEAD && confidence >= ATTACH_CONFIDENCE) return "attach";
  return first.fit >= ASK_FIT ? "ask" : "none";
}
