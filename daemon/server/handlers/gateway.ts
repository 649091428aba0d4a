import { listGatewayKeys, makeGatewayKey, revokeGatewayKey } from "../../../protocol/methods/gateway.ts";
import { attachRun, endRun, listAgents, startRun, watchRun } from "../../../protocol/methods/run.ts";
import type { Gateway } from "../../gateway/gateway.ts";
import { type Handler, handle } from "../handler.ts";

export function gatewayHandlers(gateway: Gateway): Handler[] {
  return [
    handle(makeGatewayKey, (params) => gateway.makeKey(params)),
    handle(listGatewayKeys, () => gateway.list()),
    handle(revokeGatewayKey, ({ id }) => gateway.revoke(id)),
    handle(startRun, (params, { caller, cancellation }) => gateway.runs.start(params, caller, cancellation.signal)),
    handle(attachRun, ({ id }, { caller }) => {
      gateway.runs.attach(id, caller);
      return {};
    }),
    handle(watchRun, async ({ id }, { caller, cancellation }) => ({
      reason: await gateway.runs.watch(id, caller, cancellation.signal),
    })),
    handle(endRun, ({ id, exitCode }, { caller }) => gateway.runs.end(id, caller, exitCode)),
    handle(listAgents, async ({ cwd }, { cancellation }) => ({
      agents: await gateway.runs.readiness(cwd, cancellation.signal),
    })),
  ];
}
