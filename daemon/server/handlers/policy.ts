import { installPolicy, showPolicy } from "../../../protocol/rpc/policy.ts";
import type { Policies } from "../../policy/policies.ts";
import { type Handler, handle } from "../handler.ts";

export function policyHandlers(policies: Policies): Handler[] {
  return [
    handle(installPolicy, ({ content, fileName }) => policies.install(Buffer.from(content, "base64"), fileName)),
    handle(showPolicy, () => policies.show()),
  ];
}
