import type { HubRequest } from "../../protocol/hub/calls.ts";
import type { Change } from "../change.ts";
import type { HubKeys } from "../folder/keys.ts";
import type { InstallRow } from "../store/tables.ts";
import { raiseFlag } from "./flags.ts";
import { lastAnswered, type Receipt } from "./receipt.ts";

/**
 * This says how a request follows on the last one that was answered. It is `ahead` when the hub has forgotten replies,
 * and `behind` when the install has, or when a copy of the install or of the request is speaking.
 */
export type Succession = "next" | "repeated" | "ahead" | "behind";

export function successionOf(
  install: InstallRow,
  { id, token }: HubRequest<"sync">,
  receipt: Receipt | undefined,
): Succession {
  if (id === install.request_id) return "repeated";
  if (receipt && receipt.syncs > install.syncs) return "ahead";
  return lastAnswered(token) === install.request_id ? "next" : "behind";
}

/** A challenge holds for one request and one state of the install, so that a recorded answer is worth nothing later. */
export function challengeFor(keys: HubKeys, { id, syncs }: InstallRow, request: string): string {
  return keys.stamp("challenge", [id, syncs, request]);
}

/**
 * Lets a live holder of the key go on from an older state, as after the loss of its database. The holder
 * that it displaces is woken, and if that one answers, there are two.
 */
export function takeOver(change: Change, install: InstallRow, { id, token }: HubRequest<"sync">): void {
  if (install.flag === "forked") return;
  if (install.displaced_id !== null && [id, lastAnswered(token)].includes(install.displaced_id)) {
    const reason = "Two live copies of this install hold its key.";
    raiseFlag(change, install, { flag: "forked", reason, proof: [] });
  } else {
    install.displaced_id = install.request_id;
    change.record({ kind: "hub_install", action: "taken_over", install: install.id });
  }
  change.wake(`install:${install.id}`);
}
