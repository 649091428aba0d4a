import { aboutHub, enrolAtHub, requestException, syncWithHub } from "../../../protocol/methods/hub.ts";
import type { Hub } from "../../hub/hub.ts";
import { type Handler, handle } from "../handler.ts";

export function hubHandlers(hub: Hub): Handler[] {
  return [
    handle(aboutHub, async ({ url }, { cancellation }) => (await hub.load()).about(url, cancellation.signal)),
    handle(enrolAtHub, async (params, { cancellation }) => (await hub.load()).enrol(params, cancellation.signal)),
    handle(syncWithHub, async ({ url }) => (await hub.load()).sync(url)),
    handle(requestException, async (wish) => (await hub.load()).requestException(wish)),
  ];
}
