import * as rpc from "vscode-jsonrpc/node";
import { Cancellation } from "./cancellation.ts";
import { CODE, RpcError } from "./errors.ts";
import type { Frame, RequestId } from "./frame.ts";

const CANCEL = "$/cancel_request";

export interface Handlers {
  /** Whatever this throws reaches the peer. */
  readonly onRequest: (method: string, params: unknown, cancellation: Cancellation, bytes: number) => unknown;
  readonly onNotification: (method: string, params: unknown) => void;
}

export interface DispatcherDependencies {
  readonly handlers: Handlers;
  readonly send: (message: object) => Promise<void>;
  readonly onDequeued: () => void;
  readonly onAnswered: () => void;
}

/** This is a request from the peer. The library carries it to the handler in the place of its params. */
interface Incoming {
  readonly id: RequestId;
  readonly params: unknown;
  readonly bytes: number;
  readonly cancellation: Cancellation;
}

/**
 * This class adapts vscode-jsonrpc, which dispatches one message in each tick, to our frames and to ACP's cancellation.
 */
export class Dispatcher {
  readonly #deps: DispatcherDependencies;
  readonly #connection: rpc.MessageConnection;
  /** The keys are our own, because the library loses a request whose id is null or already queued. */
  readonly #incoming = new Map<number, Incoming>();
  /** A second response with one of these ids would replace the first in the library's queue, so it is dropped. */
  readonly #queuedResponses = new Set<unknown>();
  #deliver: rpc.DataCallback = () => {};
  #nextKey = 0;
  #queued = 0;
  #closed = false;

  constructor(deps: DispatcherDependencies) {
    this.#deps = deps;
    const noEvents = { onError: rpc.Event.None, onClose: rpc.Event.None, dispose: (): void => {} };
    const listen = (deliver: rpc.DataCallback): rpc.Disposable => {
      this.#deliver = deliver;
      return noEvents;
    };
    const reader = { ...noEvents, onPartialMessage: rpc.Event.None, listen };
    const writer = { ...noEvents, write: async (message: rpc.Message) => this.#write(message), end: (): void => {} };
    this.#connection = rpc.createMessageConnection(reader, writer, undefined, {
      messageStrategy: {
        handleMessage: (message, next) => {
          this.#dequeue(message);
          return next(message);
        },
      },
      cancellationStrategy: {
        receiver: rpc.CancellationReceiverStrategy.Message,
        sender: { sendCancellation: (_, requestId) => this.notify(CANCEL, { requestId }), cleanup: () => {} },
      },
    });
    this.#connection.onRequest((method: string, incoming: unknown) => {
      const { params, cancellation, bytes } = incoming as Incoming;
      return deps.handlers.onRequest(method, params, cancellation, bytes);
    });
    this.#connection.onNotification((method: string, params: unknown) => deps.handlers.onNotification(method, params));
    this.#connection.listen();
  }

  /** Returns the number of messages that were received and are not yet dispatched. */
  get queued(): number {
    return this.#queued;
  }

  /** Returns the number of the peer's requests that have no answer yet. */
  get unanswered(): number {
    return this.#incoming.size;
  }

  async request<Result>(method: string, params: object = {}, signal?: AbortSignal): Promise<Result> {
    const source = new rpc.CancellationTokenSource();
    const cancel = (): void => source.cancel();
    if (signal?.aborted) cancel();
    signal?.addEventListener("abort", cancel);
    try {
      return await this.#connection.sendRequest<Result>(method, params, source.token);
    } catch (error) {
      if (!this.#closed) throw error;
      throw new RpcError(rpc.ErrorCodes.PendingResponseRejected, "The connection closed before the answer came.");
    } finally {
      signal?.removeEventListener("abort", cancel);
    }
  }

  /** This goes round the library, which throws once the connection has closed. */
  notify(method: string, params: object): Promise<void> {
    return this.#deps.send({ jsonrpc: "2.0", method, params });
  }

  receive(frame: Frame, bytes: number): void {
    if (frame.type === "invalid") {
      void this.#deps.send({ jsonrpc: "2.0", id: frame.id, error: { code: frame.code, message: frame.message } });
    } else if (frame.type === "request") {
      const key = this.#nextKey++;
      const incoming = { id: frame.id, params: frame.params, bytes, cancellation: new Cancellation() };
      this.#incoming.set(key, incoming);
      this.#enqueue({ id: key, method: frame.method, params: incoming });
    } else if (frame.type === "response" && !this.#queuedResponses.has(frame.id)) {
      const { code = CODE.internal, message = "", data } = Object(frame.error) as Partial<RpcError<unknown>>;
      const outcome = frame.error ? { error: { code, message, data } } : { result: frame.result ?? null };
      this.#queuedResponses.add(frame.id);
      this.#enqueue({ id: frame.id, ...outcome });
    } else if (frame.type === "notification" && frame.method === CANCEL) {
      const { requestId } = Object(frame.params) as { requestId?: unknown };
      for (const { id, cancellation } of this.#incoming.values()) if (id === requestId) cancellation.request();
    } else if (frame.type === "notification" && !frame.method.startsWith("$/")) {
      // The library would act on LSP's "$/" notifications, which are no part of ACP.
      this.#enqueue({ method: frame.method, params: frame.params });
    }
  }

  /** Resolves once every message has been dispatched, and the promises that this settled have run. */
  async emptied(): Promise<void> {
    do await new Promise((resolve) => setImmediate(resolve));
    while (this.#queued > 0);
  }

  /** Cancels the peer's requests, and fails those of ours that it did not answer. */
  async close(): Promise<void> {
    for (const { cancellation } of this.#incoming.values()) cancellation.request();
    // Disposing drops the queue, which may still hold the peer's last answers.
    await this.emptied();
    this.#closed = true;
    this.#connection.dispose();
  }

  #enqueue(message: object): void {
    this.#queued++;
    this.#deliver({ jsonrpc: "2.0", ...message });
  }

  #dequeue(message: rpc.Message): void {
    this.#queued--;
    if (rpc.Message.isResponse(message)) this.#queuedResponses.delete(message.id);
    this.#deps.onDequeued();
  }

  #write(message: rpc.Message): void {
    if (rpc.Message.isResponse(message)) {
      const key = message.id as number;
      void this.#deps.send({ ...message, id: this.#incoming.get(key)?.id ?? null });
      this.#incoming.delete(key);
      this.#deps.onAnswered();
    } else void this.#deps.send(message);
  }
}
