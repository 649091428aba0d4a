import type { Socket } from "node:net";
import { LineSplitter } from "../lines.ts";
import { type Frame, MAX_MESSAGE_BYTES, parseFrame, TOO_LONG } from "./frame.ts";

const MAX_UNSENT_BYTES = 1024 * 1024;
const MAX_UNDISPATCHED = 64;
const PROBE_MS = 500;
const SENT: Promise<void> = Promise.resolve();

export interface ChannelOptions {
  readonly onFrame: (frame: Frame) => void;
  /** The peer has sent all that it will. It may still be reading. */
  readonly onEnd: () => void;
  /** Stop reading from a peer that does not read. Only the daemon does, since two that did could wait on each other. */
  readonly throttle: boolean;
}

/** Frames in and messages out on one socket, with bounded buffers both ways. */
export class Channel {
  readonly #socket: Socket;
  readonly #throttle: boolean;
  #undispatched = 0;
  #drained: Promise<void> | undefined;

  constructor(socket: Socket, { onFrame, onEnd, throttle }: ChannelOptions) {
    this.#socket = socket;
    this.#throttle = throttle;
    const lines = new LineSplitter(MAX_MESSAGE_BYTES, {
      line: (bytes) => onFrame(parseFrame(bytes)),
      tooLong: () => onFrame(TOO_LONG),
    });
    socket.on("data", (chunk: Buffer) => {
      lines.push(chunk);
      this.#regulate();
    });
    socket.on("drain", () => this.#regulate());
    socket.on("end", () => {
      lines.end();
      onEnd();
      this.#probe();
    });
    // Every error is followed by "close", which is the one event that owners act on.
    socket.on("error", () => {});
  }

  /** Resolves once there is room for more, or the socket has closed. Never rejects. */
  send(message: object): Promise<void> {
    const socket = this.#socket;
    if (!socket.writable || socket.write(`${JSON.stringify(message)}\n`)) return SENT;
    this.#drained ??= new Promise((resolve) => {
      const done = (): void => {
        socket.off("drain", done).off("close", done);
        this.#drained = undefined;
        resolve();
      };
      socket.on("drain", done).on("close", done);
    });
    return this.#drained;
  }

  /** Counts a message into (+1) or out of (-1) the dispatcher's queue. */
  queued(change: 1 | -1): void {
    this.#undispatched += change;
    if (change < 0) this.#regulate();
  }

  get busy(): boolean {
    return this.#undispatched > 0;
  }

  #regulate(): void {
    const unread = this.#throttle && this.#socket.writableLength > MAX_UNSENT_BYTES;
    if (unread || this.#undispatched > MAX_UNDISPATCHED) this.#socket.pause();
    else if (this.#socket.isPaused()) this.#socket.resume();
  }

  // A peer that died and one that only finished sending look alike, until a write, even an empty one, fails.
  #probe(): void {
    if (!this.#socket.writable) return;
    if (this.#socket.writableLength === 0) this.#socket.write("");
    setTimeout(() => this.#probe(), PROBE_MS).unref();
  }
}
