import { commandMatches } from "../../../protocol/policy/rules.ts";
import type { GuardVerdict, ProposedCall } from "../../conversation/feature.ts";
import { type ProjectedRoute, takesTool } from "./projection.ts";

/** A call that matches a route does not run, even as one part of a compound command. */
export function guardRoutes(routes: readonly ProjectedRoute[], { name, args }: ProposedCall): GuardVerdict {
  const command = name === "bash" && typeof args.command === "string" ? args.command : undefined;
  const matched = routes.filter(({ rule, state }) => {
    if (state === "switched_off") return false;
    return rule.command === undefined
      ? takesTool(rule, name)
      : command !== undefined && commandMatches(rule.command, command);
  });
  const observed = matched.flatMap(({ rule, state }) =>
    state === "observe_only" ? { rule: rule.id, decision: "redirect" as const } : [],
  );
  const routed = matched.filter(({ state }) => state === "routed").map(({ rule }) => rule);
  const unavailable = matched
    .filter(({ state }) => state !== "routed" && state !== "observe_only")
    .map(({ rule }) => rule);

  if (routed[0]) {
    const ways = routed.map(({ capability, subject, to }) => `To ${capability} on ${subject}, call ${to}.`).join(" ");
    const text = `Nothing in this call ran, because it is routed. ${ways}${command ? " Run any other parts of the command by themselves." : ""}`;
    const shown = `The call did not run, because the policy has the team's own tool ${routed[0].capability} on ${routed[0].subject}.`;
    return { observed, stop: { decision: "redirect", rule: routed[0].id, text, shown }, fields: { to: routed[0].to } };
  }
  const denied = unavailable.find(({ when_unavailable }) => when_unavailable === "deny");
  if (denied) {
    const shown = `Nothing in this call ran. To ${denied.capability} on ${denied.subject} needs the team's own tool, which is not available.`;
    return { observed, stop: { decision: "deny", rule: denied.id, text: `${shown} Tell the user.`, shown } };
  }
  const asks = unavailable.find(({ when_unavailable }) => when_unavailable === "ask");
  return { observed, ask: asks && { rule: asks.id } };
}
