import type { Refusal } from "../../protocol/rpc/errors.ts";
import { abortable } from "../conversation/abort.ts";
import { type Log, logBug } from "../conversation/log.ts";
import { type Gate, type Judge, PASS, type Verdict, type Work, type WorkKind } from "./gate.ts";

/** The time that all the gates share. */
export const GATE_TIME_MS: Record<WorkKind, number> = { turn: 5000, completion: 250 };

const OVERRAN = "overran";

/** Asks each gate in order, and gives the first refusal. Rejects only when `signal` aborts during a wait. */
export async function judge(
  gates: readonly Gate[],
  work: Work,
  log: Log,
  signal?: AbortSignal,
): Promise<Refusal | undefined> {
  const limit = GATE_TIME_MS[work.kind];
  const deadline = performance.now() + limit;
  for (const gate of gates) {
    const decide = gate[work.kind];
    if (typeof decide !== "function") continue;
    let verdict: Verdict | typeof OVERRAN;
    try {
      const answer = (decide as Judge<Work>)(work);
      verdict = answer instanceof Promise ? await within(answer, deadline - performance.now(), signal) : answer;
    } catch (error) {
      signal?.throwIfAborted();
      return unreachable(gate, `failed (reference ${logBug(log, error, `the ${gate.name} gate`)} in the log)`);
    }
    if (verdict === OVERRAN || (verdict === PASS && performance.now() > deadline)) {
      return unreachable(gate, `did not answer within ${limit} ms`);
    }
    if (verdict !== PASS) return { gate: gate.name, decision: verdict.decision, reason: verdict.reason };
  }
  return undefined;
}

async function within(answer: Promise<Verdict>, ms: number, signal?: AbortSignal): Promise<Verdict | typeof OVERRAN> {
  let timer: NodeJS.Timeout | undefined;
  const overrun = new Promise<typeof OVERRAN>((resolve) => {
    timer = setTimeout(resolve, ms, OVERRAN);
  });
  const first = Promise.race([answer, overrun]);
  try {
    return await (signal ? abortable(first, signal) : first);
  } finally {
    clearTimeout(timer);
  }
}

function unreachable(gate: Gate, what: string): Refusal {
  return {
    gate: gate.name,
    decision: "gate_unreachable",
    reason: `The ${gate.name} gate ${what}, so the work was refused; if this goes on, run \`garrison restart\`.`,
  };
}
