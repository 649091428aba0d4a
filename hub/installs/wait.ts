import type { KeyObject } from "node:crypto";
import type { HubRequest } from "../../protocol/hub/calls.ts";
import type { Hub } from "../hub.ts";
import type { Subject } from "../waiters.ts";
import { readReceipt } from "./receipt.ts";
import { installIdOf } from "./rows.ts";

/** Says whether an install should sync, once there is news for it or `signal` has aborted. */
export async function waitForNews(
  hub: Hub,
  request: HubRequest<"wait">,
  key: KeyObject,
  signal: AbortSignal,
): Promise<boolean> {
  const receipt = readReceipt(hub.keys, installIdOf(key), request.token);
  if (!receipt) return true;
  const { install, person, team, tick } = receipt;
  const subjects: Subject[] = ["fleet", `install:${install}`];
  if (person) subjects.push(`person:${person.id}`);
  if (team !== null) subjects.push(`team:${team}`);
  return hub.waiters.wait(subjects, tick, signal);
}
