import type { Socket } from "node:net";
import { initialize } from "../../protocol/rpc/daemon.ts";
import { CODE, RpcError } from "../../protocol/rpc/errors.ts";
import { Peer } from "../../protocol/rpc/peer.ts";
import { cancel } from "../../protocol/rpc/session.ts";
import type { Notice, SessionUpdate } from "../../protocol/rpc/update.ts";
import type { Log } from "../conversation/log.ts";
import { toRpcError } from "./failures.ts";
import type { Caller, Greeting, Handler } from "./handler.ts";

export interface ConnectionDependencies {
  readonly handlers: ReadonlyMap<string, Handler>;
  readonly log: Log;
}

/** One client: it checks the order of calls, and hands each to its handler. */
export class Connection implements Caller {
  readonly peer: Peer;
  readonly #deps: ConnectionDependencies;
  #greeting: Greeting | undefined;
  #stopping = false;

  constructor(socket: Socket, deps: ConnectionDependencies) {
    this.#deps = deps;
    this.peer = new Peer(socket, {
      throttle: true,
      onRequest: (method, params, signal) => this.#request(method, params, signal),
      onNotification: (method, params) => {
        // Any other method sent without an id would spend, and its result would reach no one.
        if (method === cancel.name) this.#request(method, params, new AbortController().signal).catch(() => {});
      },
    });
  }

  greet(greeting: Greeting): void {
    this.#greeting = greeting;
  }

  /** The daemon is stopping, so no new work may begin. */
  turnAway(): void {
    this.#stopping = true;
  }

  update(sessionId: string, update: SessionUpdate): Promise<void> {
    return this.peer.notify("session/update", { sessionId, update });
  }

  /** A client without ACP notices gets a warning in the answer, where it will be seen, and the rest as thoughts. */
  notice(sessionId: string, { severity, text }: Notice): void {
    void this.update(
      sessionId,
      this.#greeting?.takesNotices
        ? { sessionUpdate: "notice", severity, title: text }
        : {
            sessionUpdate: severity === "warning" ? "agent_message_chunk" : "agent_thought_chunk",
            content: { type: "text", text: `\n\n[Garrison] ${text}\n\n` },
            _meta: { garrison: { notice: severity } },
          },
    );
  }

  async #request(method: string, params: unknown, signal: AbortSignal): Promise<unknown> {
    const handler = this.#deps.handlers.get(method);
    if (!handler)
      throw new RpcError(CODE.methodNotFound, `There is no method ${JSON.stringify(method.slice(0, 100))}.`);
    if (!this.#greeting && method !== initialize.name)
      throw new RpcError(CODE.notInitialized, "Call initialize first.");
    if (this.#stopping) throw new RpcError(CODE.cancelled, "The daemon is stopping. Connect again.");
    this.#deps.log.debug({ method }, "request");
    try {
      return await handler.run(params, { caller: this, signal });
    } catch (error) {
      throw toRpcError(error, method, signal, this.#deps.log);
    }
  }
}
