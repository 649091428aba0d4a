import type { Completions } from "../completion/completions.ts";
import { PolicyReport } from "../policy/report.ts";
import type { Handler } from "../server/handler.ts";
import { completionHandlers } from "../server/handlers/completion.ts";
import { contextHandlers } from "../server/handlers/context.ts";
import { daemonHandlers } from "../server/handlers/daemon.ts";
import { directiveHandlers } from "../server/handlers/directive.ts";
import { policyHandlers } from "../server/handlers/policy.ts";
import { sessionHandlers } from "../server/handlers/session.ts";
import { trailHandlers } from "../server/handlers/trail.ts";
import { usageHandlers } from "../server/handlers/usage.ts";
import { reportStatus } from "../server/status.ts";
import type { Governed } from "./models.ts";
import type { Turns } from "./turns.ts";

/** Every method that the socket serves. */
export function listMethods(
  parts: Governed & Turns & { readonly completions: Completions },
  stop: () => void,
): Handler[] {
  const { sessions, completions, poller } = parts;
  const policy = new PolicyReport(parts.policies, poller, parts.config.trust);
  const sources = { ...parts, policy };
  return [
    ...daemonHandlers(() => reportStatus(sources), stop),
    ...sessionHandlers(sessions, completions),
    ...completionHandlers(sessions, completions),
    ...directiveHandlers(sessions, parts.directives),
    ...contextHandlers(sessions, parts.contexts),
    ...policyHandlers(parts.changes, poller, policy),
    ...trailHandlers(parts.trail, parts.shipper),
    ...usageHandlers(parts.budgets),
  ];
}
