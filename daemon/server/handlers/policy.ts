import { installPolicy, refreshPolicy, releasePolicy, showPolicy } from "../../../protocol/rpc/policy.ts";
import type { Policies } from "../../policy/policies.ts";
import type { Poller } from "../../policy/poller.ts";
import type { PolicyReport } from "../../policy/report.ts";
import { type Handler, handle } from "../handler.ts";

export function policyHandlers(policies: Policies, poller: Poller, report: PolicyReport): Handler[] {
  return [
    handle(installPolicy, ({ content, fileName }) =>
      policies.install({ bytes: Buffer.from(content, "base64"), fileName }, { via: "file" }),
    ),
    handle(showPolicy, () => report.show()),
    handle(refreshPolicy, () => poller.refresh()),
    handle(releasePolicy, async () => ({ ...(await policies.release()), ...report.status() })),
  ];
}
