import { aboutHub, enrolAtHub, requestException, syncWithHub } from "../../../protocol/methods/hub.ts";
import type { Hub } from "../../hub/hub.ts";
import { type Handler, handle } from "../handler.ts";

export function hubHandlers(hub: Hub): Handler[] {
  return [
    handle(aboutHub, async ({ url }, { signal }) => (await hub.load()).about(url, signal)),
    handle(enrolAtHub, async (params, { signal }) => (await hub.load()).enrol(params, signal)),
    handle(syncWithHub, async ({ url }) => (await hub.load()).sync(url)),
    handle(requestException, async (wish) => (await hub.load()).requestException(wish)),
  ];
}
