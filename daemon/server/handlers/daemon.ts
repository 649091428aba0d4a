import { offerable } from "../../../protocol/config/environment.ts";
import { initialize, shareEnvironment, shutdown, status } from "../../../protocol/methods/daemon.ts";
import type { Status } from "../../../protocol/methods/status.ts";
import { resetTrail, shipTrail } from "../../../protocol/methods/trail.ts";
import { usage } from "../../../protocol/methods/usage.ts";
import { VERSION } from "../../../system/version.ts";
import type { Budgets } from "../../budget/budgets.ts";
import type { Hub } from "../../hub/hub.ts";
import type { PolicyReport } from "../../policy/report.ts";
import type { Shipper } from "../../trail/shipping/shipper.ts";
import type { Trail } from "../../trail/trail.ts";
import { type Handler, handle } from "../handler.ts";

export function daemonHandlers(report: () => Promise<Status>, stop: () => void): Handler[] {
  return [
    handle(initialize, ({ clientCapabilities }, { caller }) => {
      caller.greet({
        takesNotices: Boolean(clientCapabilities?.session?.notices),
        readsFiles: Boolean(clientCapabilities?.fs?.readTextFile),
        writesFiles: Boolean(clientCapabilities?.fs?.writeTextFile),
      });
      return {
        protocolVersion: 1 as const,
        agentInfo: { name: "garrison" as const, title: "Garrison", version: VERSION },
        agentCapabilities: {
          loadSession: true,
          promptCapabilities: { image: false, audio: false, embeddedContext: true },
          mcpCapabilities: { http: true, sse: false },
          sessionCapabilities: { list: {}, close: {}, delete: {} },
        },
        authMethods: [],
      };
    }),
    handle(shareEnvironment, ({ env }, { caller }) => {
      caller.env = offerable(env);
      return {};
    }),
    handle(status, report),
    handle(shutdown, () => {
      setImmediate(stop);
      return { pid: process.pid };
    }),
  ];
}

/** With both a collector and a hub, both are sent what they lack, and the result is the collector's. */
export function trailHandlers(trail: Trail, shipper: Shipper, hub: Hub): Handler[] {
  return [
    handle(resetTrail, () => trail.reset(hub.loaded?.disowned())),
    handle(shipTrail, async ({ all }) => {
      const { url } = hub;
      const toHub = url === undefined ? undefined : await (await hub.load()).ship(url);
      const toCollector = await shipper.shipNow(all);
      return toCollector.url === undefined && toHub ? toHub : toCollector;
    }),
  ];
}

export function usageHandlers(budgets: Budgets, report: PolicyReport): Handler[] {
  return [handle(usage, ({ days }) => budgets.usage(report.snapshot().policy, days))];
}
