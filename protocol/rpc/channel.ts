import type { Duplex } from "node:stream";
import { LineSplitter } from "../../system/lines.ts";
import type { BufferQuotas } from "./buffer-quota.ts";
import { CROWDED_OUT, type Frame, MAX_MESSAGE_BYTES, PAST_JSON_LIMITS, parseFrame, TOO_LONG } from "./frame.ts";
import { exceedsJsonLimits } from "./json-limits.ts";

const MAX_UNSENT_BYTES = 1024 * 1024;
const MAX_UNDISPATCHED = 64;
const LINES_PER_TICK = 64;
const PROBE_MS = 500;
const SENT: Promise<void> = Promise.resolve();

export interface ChannelOptions {
  readonly onFrame: (frame: Frame, bytes: number) => void;
  /** Gives the number of frames that wait to be dispatched. Call `regulate` when it falls. */
  readonly queued: () => number;
  /** The peer has sent all that it will. It may still be reading. */
  readonly onEnd: () => void;
  /**
   * Only the daemon has quotas. It also stops reading from a peer that does not read: two that did could wait on each
   * other.
   */
  readonly quotas: BufferQuotas | undefined;
}

/** A channel reads frames and writes messages on one socket, with bounded buffers both ways. */
export class Channel {
  readonly #socket: Duplex;
  readonly #quotas: BufferQuotas | undefined;
  readonly #queued: () => number;
  readonly #hangUp = (): void => void this.#socket.destroy();
  #resting = false;
  #drained: Promise<void> | undefined;

  constructor(socket: Duplex, { onFrame, queued, onEnd, quotas }: ChannelOptions) {
    this.#socket = socket;
    this.#quotas = quotas;
    this.#queued = queued;
    const lines = new LineSplitter(MAX_MESSAGE_BYTES, {
      line: (bytes) => {
        quotas?.unfinished.hold(dropLine, 0);
        onFrame(quotas && exceedsJsonLimits(bytes) ? PAST_JSON_LIMITS : parseFrame(bytes), bytes.length);
      },
      tooLong: () => onFrame(TOO_LONG, 0),
    });
    const dropLine = (): void => {
      lines.skip();
      onFrame(CROWDED_OUT, 0);
    };
    socket.on("close", () => quotas?.unfinished.hold(dropLine, 0));
    socket.on("data", (chunk: Buffer) => {
      lines.push(quotas ? this.#share(chunk) : chunk);
      quotas?.unfinished.hold(dropLine, lines.held);
      this.regulate();
    });
    socket.on("drain", () => this.regulate());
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
        this.#quotas?.unread.hold(this.#hangUp, 0);
        this.#drained = undefined;
        resolve();
      };
      socket.on("drain", done).on("close", done);
    });
    this.#quotas?.unread.hold(this.#hangUp, socket.writableLength);
    return this.#drained;
  }

  /** One read may hold thousands of lines. Those past a connection's share are put back for the next tick. */
  #share(chunk: Buffer): Buffer {
    let end = 0;
    for (let lines = 0; lines < LINES_PER_TICK; lines++) {
      end = chunk.indexOf(0x0a, end) + 1;
      if (end === 0 || end === chunk.length) return chunk;
    }
    this.#resting = true;
    this.#socket.pause().unshift(chunk.subarray(end));
    setImmediate(() => {
      this.#resting = false;
      this.regulate();
    });
    return chunk.subarray(0, end);
  }

  /** Pauses or resumes reading, by how much waits to be sent or dispatched. */
  regulate(): void {
    const unread = this.#quotas !== undefined && this.#socket.writableLength > MAX_UNSENT_BYTES;
    if (unread || this.#resting || this.#queued() > MAX_UNDISPATCHED) this.#socket.pause();
    else if (this.#socket.isPaused()) this.#socket.resume();
  }

  // A peer that died and one that only finished sending look alike, until a write, even an empty one, fails.
  #probe(): void {
    if (!this.#socket.writable) return;
    if (this.#socket.writableLength === 0) this.#socket.write("");
    setTimeout(() => this.#probe(), PROBE_MS).unref();
  }
}
