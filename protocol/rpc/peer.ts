import { setMaxListeners } from "node:events";
import type { Socket } from "node:net";
import * as rpc from "vscode-jsonrpc/node";
import { Cancellation, type Signal } from "../signal.ts";
import { Channel } from "./channel.ts";
import { CODE } from "./errors.ts";
import type { Frame, RequestId } from "./frame.ts";
import type { Rooms } from "./room.ts";

const CANCEL = "$/cancel_request";
const LIBRARY_CANCEL = "$/cancelRequest";

export interface PeerOptions {
  /** `signal` aborts when the peer cancels the request or goes away. Whatever this throws reaches the peer. */
  readonly onRequest: (method: string, params: unknown, signal: Signal, bytes: number) => unknown;
  readonly onNotification: (method: string, params: unknown) => void;
  readonly rooms?: Rooms;
}

interface Incoming {
  readonly id: RequestId;
  readonly bytes: number;
  readonly cancel: Cancellation;
}

/** One end of a JSON-RPC connection: vscode-jsonrpc's dispatch, on ACP's framing and cancellation. */
export class Peer {
  readonly closed: Promise<void>;
  readonly #silence = new AbortController();
  readonly #socket: Socket;
  readonly #channel: Channel;
  readonly #connection: rpc.MessageConnection;
  /** Keyed by a number of our own, since the library loses a request whose id is null or already queued. */
  readonly #incoming = new Map<number, Incoming>();
  #nextKey = 0;
  #dispatching: Incoming | undefined;
  #deliver: rpc.DataCallback = () => {};
  #ended = false;

  constructor(socket: Socket, options: PeerOptions) {
    this.#socket = socket;
    setMaxListeners(0, this.#silence.signal);
    this.#channel = new Channel(socket, {
      rooms: options.rooms,
      onFrame: (frame, bytes) => this.#receive(frame, bytes),
      onEnd: () => {
        this.end();
        void this.#dispatched().then(() => this.#silence.abort());
      },
    });
    const quiet = { onError: rpc.Event.None, onClose: rpc.Event.None, dispose: (): void => {} };
    const listen = (deliver: rpc.DataCallback): rpc.Disposable => {
      this.#deliver = deliver;
      return quiet;
    };
    this.#connection = rpc.createMessageConnection(
      { ...quiet, onPartialMessage: rpc.Event.None, listen },
      { ...quiet, write: (message) => this.#write(message), end: () => {} },
      undefined,
      { messageStrategy: { handleMessage: (message, next) => this.#dispatch(message, next) } },
    );
    this.#connection.onRequest((method: string, params: unknown) =>
      options.onRequest(
        method,
        params,
        this.#dispatching?.cancel ?? AbortSignal.abort(),
        this.#dispatching?.bytes ?? 0,
      ),
    );
    this.#connection.onNotification((method: string, params: unknown) => options.onNotification(method, params));
    this.#connection.listen();
    this.closed = new Promise((resolve) => socket.once("close", () => resolve(this.#close())));
  }

  /** Aborts once nothing more can come from the peer, so no request to it will be answered. */
  get silent(): AbortSignal {
    return this.#silence.signal;
  }

  /** Aborting `signal` asks the peer to cancel; the request still settles with the peer's answer. */
  async request<Result>(method: string, params: object, signal?: Signal): Promise<Result> {
    const source = new rpc.CancellationTokenSource();
    const cancel = (): void => source.cancel();
    if (signal?.aborted) cancel();
    signal?.addEventListener("abort", cancel);
    try {
      return await this.#connection.sendRequest<Result>(method, params, source.token);
    } finally {
      signal?.removeEventListener("abort", cancel);
    }
  }

  /** Resolves once the socket has room for more. A notification to a peer that has gone is dropped. */
  notify(method: string, params: object): Promise<void> {
    return this.#channel.send({ jsonrpc: "2.0", method, params });
  }

  /** Closes once every request that has arrived is answered. */
  end(): void {
    this.#ended = true;
    if (this.#incoming.size === 0) this.#socket.end();
  }

  destroy(): void {
    this.#socket.destroy();
  }

  #receive(frame: Frame, bytes: number): void {
    if (frame.type === "invalid") {
      void this.#channel.send({ jsonrpc: "2.0", id: frame.id, error: { code: frame.code, message: frame.message } });
    } else if (frame.type === "request") {
      const key = this.#nextKey++;
      this.#incoming.set(key, { id: frame.id, bytes, cancel: new Cancellation() });
      this.#enqueue({ id: key, method: frame.method, params: frame.params });
    } else if (frame.type === "response") {
      const { code = CODE.internal, message = "", data } = Object(frame.error) as Partial<rpc.ResponseError<unknown>>;
      this.#enqueue({
        id: frame.id,
        ...(frame.error ? { error: { code, message, data } } : { result: frame.result ?? null }),
      });
    } else if (frame.type === "notification" && frame.method === CANCEL) {
      const { requestId } = Object(frame.params) as { requestId?: unknown };
      for (const { id, cancel } of this.#incoming.values()) if (id === requestId) cancel.abort();
    } else if (frame.type === "notification" && !frame.method.startsWith("$/")) {
      // The library acts on "$/" notifications of its own, which are no part of ACP.
      this.#enqueue({ method: frame.method, params: frame.params });
    }
  }

  #enqueue(message: object): void {
    this.#channel.queued(1);
    this.#deliver({ jsonrpc: "2.0", ...message });
  }

  #dispatch(message: rpc.Message, next: (message: rpc.Message) => void | Promise<void>): void | Promise<void> {
    this.#channel.queued(-1);
    // The library calls the handler within `next`, and does not tell it which request it serves.
    this.#dispatching = rpc.Message.isRequest(message) ? this.#incoming.get(message.id as number) : undefined;
    return next(message);
  }

  #write(message: rpc.Message): Promise<void> {
    if (rpc.Message.isNotification(message) && message.method === LIBRARY_CANCEL) {
      return this.notify(CANCEL, { requestId: (message.params as { id: number }).id });
    }
    if (!rpc.Message.isResponse(message)) return this.#channel.send(message);
    const key = message.id as number;
    const sent = this.#channel.send({ ...message, id: this.#incoming.get(key)?.id ?? null });
    this.#incoming.delete(key);
    if (this.#ended) this.end();
    return sent;
  }

  async #close(): Promise<void> {
    this.#silence.abort();
    for (const { cancel } of this.#incoming.values()) cancel.abort();
    // Disposing drops the queue, which may still hold the peer's last answers.
    await this.#dispatched();
    this.#connection.dispose();
  }

  async #dispatched(): Promise<void> {
    do await new Promise((resolve) => setImmediate(resolve));
    while (this.#channel.busy);
  }
}
