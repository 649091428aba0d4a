import { call, calling } from "../../../support/agent.ts";
import { makeRig, providerConfig, scratchFolder } from "../../../support/rig.ts";

export const plan = (...entries) =>
  call("update_plan", {
    entries: entries.map(([commitment, minutes, status = "pending"]) => ({
      content: "Work",
      status,
      commitment,
      minutes,
    })),
  });
export const trade = (drop, collidesWith) => call("trade_commitment", { drop, collidesWith, reason: "No room." });
export const escalate = (commitments, reason = "directive_unsatisfiable") =>
  call("escalate", { reason, commitments, note: "It does not fit." });

/** A model that takes these steps, one a request, and then only says that it is done. A string is prose, and stops it. */
export const steps =
  (...script) =>
  ({ body }) => {
    const step = script[body.messages.filter(({ role }) => role === "assistant").length] ?? "Done.";
    return typeof step === "string" ? step : calling(...[step].flat());
  };

/** A user whose one provider is the mock, and whose scratch folders go to `temp`. */
export async function evalRig(behaviour, { config = providerConfig, env, model } = {}) {
  const temp = scratchFolder();
  const rig = await makeRig({ config, model, env: { TMPDIR: temp, ...env } });
  if (behaviour) rig.model.answer(behaviour);
  const evaluate = (...args) => rig.cli("eval", "--runs", "1", "--json", ...args);
  return { rig, temp, evaluate };
}

/** A directive's one run: whether it passed, then its dispositions in order. */
export function marks({ runs: [run] }, stage) {
  if (run.failure) return run.failure.reason;
  const dispositions = run.verdicts[stage].commitments.map(({ disposition }) => disposition);
  return [run.checks.directive[stage] ? "pass" : "fail", ...dispositions].join(" ");
}
