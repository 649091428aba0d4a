import type { ProviderStatus } from "../../protocol/methods/status.ts";
import type { Admission } from "../admission/admission.ts";
import type { Completions } from "../completion/completions.ts";
import type { Gateway } from "../gateway/gateway.ts";
import { PolicyReport } from "../policy/report.ts";
import type { Handler } from "../server/handler.ts";
import { contextHandlers } from "../server/handlers/context.ts";
import { daemonHandlers, trailHandlers, usageHandlers } from "../server/handlers/daemon.ts";
import { gatewayHandlers } from "../server/handlers/gateway.ts";
import { hubHandlers } from "../server/handlers/hub.ts";
import { policyHandlers } from "../server/handlers/policy.ts";
import {
  completionHandlers,
  copyHandlers,
  directiveHandlers,
  erasureHandlers,
  sessionHandlers,
} from "../server/handlers/session.ts";
import { reportStatus } from "../server/status.ts";
import type { Governance } from "./governance.ts";
import type { Turns } from "./sessions.ts";
import type { Storage } from "./storage.ts";

export interface Services {
  readonly admission: Admission;
  readonly completions: Completions;
  readonly gateway: Gateway;
  readonly providerStatus: () => ProviderStatus[];
  readonly stop: () => void;
}

/** Lists every method that the socket serves. Each handler gets only the parts that it names. */
export function listMethods(
  { config, installId, trail, shipper }: Storage,
  { policies, changes, poller, hub, budgets, copies, documents }: Governance,
  { sessions, eraser, routes, directives, contexts }: Turns,
  { admission, completions, gateway, providerStatus, stop }: Services,
): Handler[] {
  const policy = new PolicyReport(policies, poller, config.trust);
  const sources = {
    installId,
    config,
    admission,
    policy,
    budgets,
    copies,
    routes,
    trail,
    shipper,
    hub,
    completions,
    gateway,
    sessions,
    providerStatus,
  };
  return [
    ...daemonHandlers(() => reportStatus(sources), stop),
    ...sessionHandlers(sessions, completions),
    ...erasureHandlers(eraser),
    ...completionHandlers(sessions, completions, documents),
    ...copyHandlers(sessions, copies),
    ...directiveHandlers(sessions, directives),
    ...contextHandlers(sessions, contexts),
    ...gatewayHandlers(gateway),
    ...policyHandlers(changes, poller, policy, hub),
    ...hubHandlers(hub),
    ...trailHandlers(trail, shipper, hub),
    ...usageHandlers(budgets, policy),
  ];
}
