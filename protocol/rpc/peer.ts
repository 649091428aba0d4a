import { setMaxListeners } from "node:events";
import type { Duplex } from "node:stream";
import type { BufferQuotas } from "./buffer-quota.ts";
import { Channel } from "./channel.ts";
import { Dispatcher, type Handlers } from "./dispatcher.ts";

export interface PeerOptions extends Handlers {
  readonly quotas?: BufferQuotas;
}

/**
 * A peer is one end of a JSON-RPC connection. It joins a socket's `Channel` to a `Dispatcher`, and closes them in
 * order.
 */
export class Peer {
  readonly closed: Promise<void>;
  readonly #silence = new AbortController();
  readonly #socket: Duplex;
  readonly #dispatcher: Dispatcher;
  #ended = false;

  constructor(socket: Duplex, options: PeerOptions) {
    this.#socket = socket;
    setMaxListeners(0, this.#silence.signal);
    const channel: Channel = new Channel(socket, {
      quotas: options.quotas,
      queued: () => this.#dispatcher.queued,
      onFrame: (frame, bytes) => this.#dispatcher.receive(frame, bytes),
      onEnd: () => {
        this.end();
        void this.#dispatcher.emptied().then(() => this.#silence.abort());
      },
    });
    this.#dispatcher = new Dispatcher({
      handlers: options,
      send: (message) => channel.send(message),
      onDequeued: () => channel.regulate(),
      onAnswered: () => this.#endIfAnswered(),
    });
    this.closed = new Promise((resolve) => socket.once("close", () => resolve(this.#close())));
  }

  /** This signal aborts once nothing more can come from the peer, so no request to it will be answered. */
  get silent(): AbortSignal {
    return this.#silence.signal;
  }

  /** Aborting `signal` asks the peer to cancel; the request still settles with the peer's answer. */
  request<Result>(method: string, params: object, signal?: AbortSignal): Promise<Result> {
    return this.#dispatcher.request(method, params, signal);
  }

  /** Resolves once the socket has room for more. A notification to a peer that has gone is dropped. */
  notify(method: string, params: object): Promise<void> {
    return this.#dispatcher.notify(method, params);
  }

  /** Closes once every request that has arrived is answered. */
  end(): void {
    this.#ended = true;
    this.#endIfAnswered();
  }

  destroy(): void {
    this.#socket.destroy();
  }

  #endIfAnswered(): void {
    if (this.#ended && this.#dispatcher.unanswered === 0) this.#socket.end();
  }

  #close(): Promise<void> {
    this.#silence.abort();
    return this.#dispatcher.close();
  }
}
