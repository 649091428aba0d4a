import { GO_ON } from "../../../protocol/methods/restart.ts";
import { CODE } from "../../../protocol/rpc/errors.ts";
import type { RequestId } from "../../../protocol/rpc/frame.ts";
import type { Message, Wire } from "./wire.ts";

const CANCEL_REQUEST = "$/cancel_request";
const TURNS: readonly unknown[] = ["session/prompt", "_garrison/session/resume"];

export interface OpenRequest {
  readonly message: Message;
  /** It was last sent on this connection. */
  wire?: Wire;
  /** The client has cancelled it, so it is never sent again. */
  cancelled?: boolean;
  /** The model has said or called something in this turn. */
  begun?: boolean;
  /** This is the answer of a daemon that cut the request short in order to restart. */
  cutShort?: Message;
}

/** OpenRequests holds the client's requests that have no answer yet. */
export class OpenRequests extends Map<RequestId | undefined, OpenRequest> {
  noteCancel({ method, params }: Message): void {
    if (method !== CANCEL_REQUEST && method !== "session/cancel" && method !== "session/close") return;
    for (const request of method === CANCEL_REQUEST ? [this.get(params?.requestId)] : this.#turnsOf(params?.sessionId))
      if (request) request.cancelled = true;
  }

  noteUpdate({ params }: Message): void {
    const kind = params?.update?.sessionUpdate;
    if (kind !== "agent_message_chunk" && kind !== "tool_call") return;
    // Garrison's own warnings reach some clients as chunks of the answer.
    if (Object(params?.update)._meta?.garrison?.notice) return;
    for (const request of this.#turnsOf(params?.sessionId)) request.begun = true;
  }

  #turnsOf(sessionId: string | undefined): OpenRequest[] {
    return [...this.values()].filter(({ message }) => isTurn(message) && message.params?.sessionId === sessionId);
  }
}

export function isTurn({ method }: Message): boolean {
  return TURNS.includes(method);
}

export function isCancellation({ result, error }: Message): boolean {
  return result?.stopReason === "cancelled" || error?.code === CODE.cancelled;
}

/** Returns the request that carries on from one that a restart cut short. */
export function continuation({ message, begun }: OpenRequest, interrupted: boolean): Message {
  const { id, method, params } = message;
  if (!isTurn(message)) return message;
  if (interrupted) return { id, method: "_garrison/session/resume", params: { sessionId: params?.sessionId } };
  if (method === "session/prompt" && !begun) return message;
  return { id, method: "session/prompt", params: { ...params, prompt: [{ type: "text", text: GO_ON }] } };
}

/**
 * DaemonRequests numbers the requests of one daemon after another's. Each daemon counts from 0, so a late approval of
 * the last one's call could otherwise approve a call of the next.
 */
export class DaemonRequests {
  readonly #open = new Set<number>();
  #base = 0;
  #next = 0;

  toClient(message: Message): Message {
    const { id, method, params } = message;
    if (method === CANCEL_REQUEST) return { method, params: { requestId: Number(params?.requestId) + this.#base } };
    if (typeof id !== "number") return message;
    this.#open.add(id + this.#base);
    this.#next = Math.max(this.#next, id + this.#base + 1);
    return { ...message, id: id + this.#base };
  }

  /** Returns the id that the daemon knows an answer by, unless the daemon that asked has gone. */
  toDaemon(id: number): number | undefined {
    return this.#open.delete(id) ? id - this.#base : undefined;
  }

  /** Returns the notifications that withdraw what a daemon that has gone had asked. */
  withdraw(): Message[] {
    const withdrawn = [...this.#open].map((requestId) => ({ method: CANCEL_REQUEST, params: { requestId } }));
    this.#open.clear();
    this.#base = this.#next;
    return withdrawn;
  }
}
