import { installPolicy, refreshPolicy, releasePolicy, showPolicy } from "../../../protocol/methods/policy.ts";
import type { Hub } from "../../hub/hub.ts";
import type { PolicyChanges } from "../../policy/changes.ts";
import type { Poller } from "../../policy/poller.ts";
import type { PolicyReport } from "../../policy/report.ts";
import { type Handler, handle } from "../handler.ts";

export function policyHandlers(changes: PolicyChanges, poller: Poller, report: PolicyReport, hub: Hub): Handler[] {
  return [
    handle(installPolicy, ({ content, fileName }) =>
      changes.install({ bytes: Buffer.from(content, "base64"), fileName }, { via: "file" }),
    ),
    handle(showPolicy, () => report.show()),
    handle(refreshPolicy, async () => {
      const polled = await poller.refresh();
      return polled.outcome === "unconfigured" && hub.url !== undefined ? (await hub.load()).refresh() : polled;
    }),
    handle(releasePolicy, async () => ({ ...(await changes.release()), ...report.status() })),
  ];
}
