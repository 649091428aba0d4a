import type { Socket } from "node:net";
import { Duplex } from "node:stream";
import pLimit from "p-limit";
import { GOING_ON } from "../../../protocol/methods/restart.ts";
import { noticeUpdate, type SessionUpdate } from "../../../protocol/methods/update.ts";
import { CODE, RpcError } from "../../../protocol/rpc/errors.ts";
import { MAX_MESSAGE_BYTES, parseFrame, TOO_LONG } from "../../../protocol/rpc/frame.ts";
import { onAbort } from "../../../system/abort.ts";
import { messageOf } from "../../../system/errors.ts";
import { LineSplitter } from "../../../system/lines.ts";
import { openSocket, type SocketOptions } from "../socket.ts";
import { ClientState } from "./client-state.ts";
import {
  continuation,
  DaemonRequests,
  isCancellation,
  isTurn,
  type OpenRequest,
  OpenRequests,
} from "./open-requests.ts";
import { awaitDaemon, encode, type Message, Wire } from "./wire.ts";

const RESTART_MS = 30_000;
/** A service manager restarts the daemon unannounced, and is given this long. */
const UNANNOUNCED_MS = 2000;

const STOPPED = "The daemon stopped before it answered. Try again.";

/**
 * A ReconnectingSocket stands in for the daemon's socket, and outlives a restart. The next daemon is greeted as the
 * last was, sessions are loaded again unseen, and a request that the restart cut short goes on under the same id.
 */
export class ReconnectingSocket extends Duplex {
  readonly #options: SocketOptions;
  readonly #state = new ClientState();
  readonly #requests = new OpenRequests();
  readonly #asked = new DaemonRequests();
  /** Messages leave in order, and wait here while a connection is being made. */
  readonly #inOrder = pLimit(1);
  readonly #closed = new AbortController();
  readonly #lines = new LineSplitter(MAX_MESSAGE_BYTES, {
    line: (bytes) => this.#fromClient(Buffer.concat([bytes, Buffer.from("\n")])),
    tooLong: () => this.#toClient({ id: null, error: { code: TOO_LONG.code, message: TOO_LONG.message } }),
  });
  #wire: Wire;
  /** This is the last lost connection whose open requests have been dealt with. */
  #recovered: Wire | undefined;

  constructor(socket: Socket, options: SocketOptions) {
    super();
    this.#options = options;
    this.#wire = this.#attach(socket);
  }

  override _read(): void {
    this.#wire.socket.resume();
  }

  override _write(chunk: Buffer, _: string, done: () => void): void {
    this.#lines.push(chunk);
    void this.#inOrder(done);
  }

  override _final(done: () => void): void {
    this.#lines.end();
    void this.#inOrder(() => {
      if (this.#wire === this.#recovered) this.push(null);
      else this.#wire.socket.end();
      done();
    });
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    this.#closed.abort();
    this.#wire.socket.destroy();
    done(error);
  }

  #attach(socket: Socket): Wire {
    const wire: Wire = new Wire(socket, this.#options, (message) => this.#fromDaemon(message, wire));
    if (this.destroyed) socket.destroy();
    onAbort(wire.lost, () => {
      if (this.destroyed) return;
      for (const message of this.#asked.withdraw()) this.#toClient(message);
      void this.#inOrder(() => this.#recover(wire));
    });
    return wire;
  }

  #fromClient(line: Buffer): void {
    const frame = parseFrame(line);
    if (frame.type === "response") {
      const id = this.#asked.toDaemon(frame.id);
      if (id !== undefined) void this.#wire.write(encode({ ...JSON.parse(line.toString()), id }));
      return;
    }
    const message = frame as Message;
    this.#requests.noteCancel(message);
    if (frame.type === "notification") this.#state.note(message, undefined, this.#wire);
    const request: OpenRequest | undefined = frame.type === "request" ? { message } : undefined;
    if (request) this.#requests.set(message.id, request);
    void this.#inOrder(() => (request ? this.#send(request, line) : this.#wire.write(line)));
  }

  #fromDaemon(message: Message, wire: Wire): void {
    if (this.#state.isReplay(message)) return;
    if (message.method !== undefined) {
      this.#requests.noteUpdate(message);
      this.#toClient(this.#asked.toClient(message));
      return;
    }
    const request = this.#requests.get(message.id);
    if (request && !request.cancelled && isCancellation(message) && wire.restarting()) {
      request.cutShort = message;
      return;
    }
    if (request && !message.error) this.#state.note(request.message, message.result, wire);
    this.#requests.delete(message.id);
    this.#toClient(message);
  }

  #toClient(message: Message): void {
    if (!this.push(encode(message))) this.#wire.socket.pause();
  }

  /** Sends a request, as `line` the first time, and as its continuation after a restart. */
  async #send(request: OpenRequest, line?: Buffer): Promise<void> {
    const { message } = request;
    try {
      if (this.#wire === this.#recovered) await this.#connect(await openSocket(this.#options));
      request.wire = this.#wire;
      // A request that meets a connection just lost is left to the recovery, which is next in line.
      if (this.#wire.lost.aborted) return;
      const loaded = await this.#state.restore(message, this.#wire);
      const interrupted = loaded?._meta.garrison.interruptedTurn !== undefined;
      // A restart is how a change of the config's providers takes effect.
      if (loaded?.configOptions)
        this.#update(message, { sessionUpdate: "config_option_update", configOptions: loaded.configOptions });
      if (!line && isTurn(message)) this.#update(message, noticeUpdate(GOING_ON, this.#state.takesNotices));
      await this.#wire.write(line ?? encode(continuation(request, interrupted)));
    } catch (error) {
      if (!request.wire?.lost.aborted && !(Object(error).code === CODE.cancelled && request.wire?.restarting()))
        this.#fail(request, error);
    }
  }

  async #connect(socket: Socket): Promise<void> {
    this.#wire = this.#attach(socket);
    await this.#state.greet(this.#wire);
  }

  /** Deals with a lost connection. Only a restart sends anything again, since a stop or a kill may be meant to end it. */
  async #recover(lost: Wire): Promise<void> {
    this.#recovered = lost;
    const open = [...this.#requests.values()].filter(({ wire }) => wire === lost);
    const restarting = lost.restarting();
    if (!restarting) for (const request of open) this.#fail(request, new Error(STOPPED));
    if (this.writableEnded && this.#requests.size === 0) return void this.push(null);
    if (!restarting && this.#options.reconnect === "always") return;
    try {
      const waitMs = restarting ? RESTART_MS : UNANNOUNCED_MS;
      await this.#connect(await awaitDaemon(this.#options, waitMs, this.#closed.signal));
    } catch (error) {
      for (const request of restarting ? open : []) this.#fail(request, error);
      if (!restarting) this.push(null);
      return;
    }
    for (const request of restarting ? open : []) {
      if (request.cancelled) this.#fail(request, new RpcError(CODE.cancelled, "The request was cancelled."));
      else await this.#send(request);
    }
    if (this.writableFinished) this.#wire.socket.end();
  }

  #fail({ message: { id }, cancelled, cutShort }: OpenRequest, error: unknown): void {
    const code = error instanceof RpcError ? error.code : CODE.internal;
    this.#requests.delete(id);
    this.#toClient((cancelled && cutShort) || { id, error: { code, message: messageOf(error) } });
  }

  #update({ params }: Message, update: SessionUpdate): void {
    this.#toClient({ method: "session/update", params: { sessionId: params?.sessionId, update } });
  }
}
