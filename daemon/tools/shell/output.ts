import { withoutPadding } from "../../sandbox/stand-ins.ts";

const KEPT_BYTES = 256 * 1024;

/** This buffer keeps the start and the end of a stream of any length. */
export class Output {
  readonly #head: Buffer[] = [];
  #tail: Buffer[] = [];
  #tailBytes = 0;
  #total = 0;

  add(chunk: Buffer): void {
    const room = Math.max(0, KEPT_BYTES - this.#total);
    this.#total += chunk.length;
    if (room > 0) this.#head.push(chunk.subarray(0, room));
    if (room >= chunk.length) return;
    this.#tail.push(chunk.subarray(room));
    this.#tailBytes += chunk.length - room;
    if (this.#tailBytes < 2 * KEPT_BYTES) return;
    this.#tail = [Buffer.concat(this.#tail).subarray(-KEPT_BYTES)];
    this.#tailBytes = KEPT_BYTES;
  }

  read(): { text: string; omittedBytes: number } {
    const head = Buffer.concat(this.#head);
    const tail = Buffer.concat(this.#tail).subarray(-KEPT_BYTES);
    if (head.length + tail.length === this.#total) {
      return { text: withoutPadding(Buffer.concat([head, tail]).toString()), omittedBytes: 0 };
    }
    // The cuts fall at line ends where there are some, because the scanner would not recognise half a secret.
    const start = head.subarray(0, head.lastIndexOf("\n") + 1 || head.length);
    const firstBreak = tail.subarray(0, -1).indexOf("\n");
    const end = tail.subarray(firstBreak + 1);
    return { text: withoutPadding(`${start}[…]\n${end}`), omittedBytes: this.#total - start.length - end.length };
  }
}

/** An unfinished line is handed out once nothing has followed it for this long. */
const QUIET_MS = 1000;
const OPEN_KEY = /-----BEGIN (?:(?!-----END )[\s\S]){0,16384}$/;

/**
 * This buffer hands out a stream in parts, each once. The scanner would not recognise half a secret, so while the stream
 * flows, a part ends neither in a line nor in a key's block.
 */
export class UnreadOutput {
  #output = new Output();
  #lastAt = 0;

  add(chunk: Buffer): void {
    this.#output.add(chunk);
    this.#lastAt = performance.now();
  }

  /** `take` returns what has not been taken yet. Once the stream has `ended`, it holds nothing back. */
  take(ended: boolean): { text: string; omittedBytes: number } {
    const all = this.#output;
    this.#output = new Output();
    if (ended) return all.read();
    const { text, omittedBytes } = all.read();
    const quiet = performance.now() - this.#lastAt > QUIET_MS;
    const lines = quiet ? text.length : Math.max(text.lastIndexOf("\n"), text.lastIndexOf("\r")) + 1;
    const end = OPEN_KEY.exec(text.slice(0, lines))?.index ?? lines;
    this.#output.add(Buffer.from(text.slice(end)));
    return { text: text.slice(0, end), omittedBytes };
  }
}
