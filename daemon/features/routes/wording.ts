import type { RouteState } from "../../../protocol/methods/status.ts";
import { toolLabel } from "../../conversation/tool.ts";
import type { ProjectedRoute } from "./projection.ts";

interface Wording {
  readonly forPeople: string;
  /** This is absent when the model is to be told nothing. It never names a tool that cannot be called. */
  readonly forModel?: (route: ProjectedRoute) => string;
}

/** This puts each reason for not routing into words. */
export const NOT_ROUTED: Record<Exclude<RouteState, "routed">, Wording> = {
  observe_only: { forPeople: "observed only" },
  switched_off: {
    forPeople: "switched off in this session",
    forModel: ({ rule, callable }) =>
      `routing is off, so local calls are not redirected${callable ? `; avoid ${rule.to}` : ""}`,
  },
  target_missing: {
    forPeople: "its tool is missing",
    forModel: (route) => `its tool is not available, so ${fallback(route)}`,
  },
  target_denied: {
    forPeople: "its tool is denied",
    forModel: (route) => `the policy does not permit its tool, so ${fallback(route)}`,
  },
  snapshot_failed: {
    forPeople: "the tools could not be listed",
    forModel: (route) => `its tool could not be looked up, so ${fallback(route)}`,
  },
};

/** Describes how the model would use the capability locally, if it can. */
export function localWay({ rule, local }: ProjectedRoute): string | undefined {
  if (local.length === 0) return undefined;
  return rule.command === undefined ? local.join(" or ") : `\`${rule.command}\` in bash`;
}

function fallback(route: ProjectedRoute): string {
  const way = localWay(route);
  const avoid = way === undefined ? "" : `; avoid ${way}`;
  return {
    deny: `a local call will be refused${avoid}, and tell the user`,
    ask: `a local call will ask the user first${avoid && `${avoid} unless it is needed`}`,
    local: "a local call is not redirected",
  }[route.rule.when_unavailable];
}

export function describeForPeople({ rule, state }: ProjectedRoute): string {
  const unavailable = state === "target_missing" || state === "target_denied" || state === "snapshot_failed";
  const effect = { deny: "are refused", ask: "ask", local: "run" }[rule.when_unavailable];
  const note =
    state === "routed" ? "" : ` (${NOT_ROUTED[state].forPeople}${unavailable ? `, so local calls ${effect}` : ""})`;
  return `${rule.subject}: ${rule.capability} -> ${toolLabel(rule.to)}${note}`;
}
