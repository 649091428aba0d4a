import type { Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { RpcError } from "../../../protocol/rpc/errors.ts";
import type { RequestId } from "../../../protocol/rpc/frame.ts";
import { abortable } from "../../../system/abort.ts";
import { attempt } from "../../../system/errors.ts";
import { LineSplitter } from "../../../system/lines.ts";
import { NoDaemon, openSocket, type SocketOptions } from "../socket.ts";
import { watchForRestart } from "./restart-mark.ts";

const POLL_MS = 50;
const OWN_ID = "garrison-reconnect";

/** These are the parts of a JSON-RPC message that reconnecting looks at. The rest is passed on untouched. */
export interface Message {
  readonly id?: RequestId;
  readonly method?: string;
  readonly params?: {
    readonly sessionId?: string;
    readonly requestId?: RequestId;
    readonly update?: { readonly sessionUpdate: string };
    readonly [name: string]: unknown;
  };
  readonly result?: { readonly sessionId?: string; readonly stopReason?: string };
  readonly error?: { readonly code: number; readonly message: string };
}

export function encode(message: Message): string {
  return `${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`;
}

/** A Wire is one connection to one daemon, on which requests of our own can go between the client's. */
export class Wire {
  readonly socket: Socket;
  /** Says whether `garrison restart` has been run since this connection was made. */
  readonly restarting: () => boolean;
  readonly #lost = new AbortController();
  #answer: ((message: Message) => void) | undefined;

  constructor(socket: Socket, options: SocketOptions, onMessage: (message: Message) => void) {
    this.socket = socket;
    this.restarting = watchForRestart(options.env ?? process.env);
    const lines = new LineSplitter(Number.POSITIVE_INFINITY, {
      line: (bytes) => {
        const message: Message | undefined = attempt(() => JSON.parse(bytes.toString()));
        if (message) (message.id === OWN_ID ? this.#answer : onMessage)?.(message);
      },
      tooLong: () => {},
    });
    socket.on("data", (chunk: Buffer) => lines.push(chunk));
    socket.on("end", () => socket.destroy()).on("error", () => {});
    socket.on("close", () => this.#lost.abort(new Error("The connection to the daemon was lost.")));
  }

  get lost(): AbortSignal {
    return this.#lost.signal;
  }

  /** Resolves once the socket has taken the data, or has closed. */
  write(data: string | Buffer): Promise<void> {
    return new Promise((resolve) => this.socket.write(data, () => resolve()));
  }

  /** Makes a request that the client never sees. Only one may be open at a time. */
  async call(method: string, params: Message["params"]): Promise<unknown> {
    const answered = new Promise<Message>((resolve) => {
      this.#answer = resolve;
    });
    void this.write(encode({ id: OWN_ID, method, params }));
    const { result, error } = await abortable(answered, this.lost);
    if (error) throw new RpcError(error.code, error.message);
    return result;
  }
}

/**
 * Waits for a daemon that someone else is starting. Starting one here would give it this process's old environment,
 * in place of the one that the user restarted it for.
 */
export async function awaitDaemon(options: SocketOptions, waitMs: number, signal: AbortSignal): Promise<Socket> {
  for (const deadline = performance.now() + waitMs; ; await sleep(POLL_MS, undefined, { signal })) {
    try {
      return await openSocket({ ...options, start: false });
    } catch (error) {
      if (!(error instanceof NoDaemon) || performance.now() > deadline) throw error;
    }
  }
}
