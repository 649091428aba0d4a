import { emitKeypressEvents, type Interface, type Key } from "node:readline";

/** Esc alone is told from the start of an arrow key by what follows within this time. */
const ESCAPE_MS = 50;
const ESCAPE = 0x1b;
const BURST_MS = 15;

/** A Press is a key, named as in `ctrl+c`, or else text that was typed or pasted. */
export interface Press {
  readonly key?: string;
  readonly text?: string;
  /** The text is one character that arrived by itself, as one from a keyboard does. */
  readonly alone?: boolean;
}

/** Reads the terminal's keys until the returned function is called. A line end inside a paste is text, and no Enter. */
export function readKeys(input: NodeJS.ReadStream, onPress: (press: Press) => void): () => void {
  let pasted: string | undefined;
  let burstUntil = 0;
  let alone = false;
  let previous: string | undefined;
  // A terminal that does not mark a paste still sends it faster than anyone types.
  const onData = (chunk: Buffer): void => {
    const now = performance.now();
    alone = chunk.length === 1;
    const isBurst = pasted === undefined && (now < burstUntil || /[\r\n][^\n]/.test(String(chunk)));
    burstUntil = isBurst && !chunk.includes(ESCAPE) ? now + BURST_MS : 0;
  };
  const onKey = (text: string | undefined, { name, sequence = "", ctrl, meta, shift }: Key): void => {
    const afterReturn = previous === "\r";
    previous = sequence;
    if (sequence === "\n" && afterReturn && (pasted !== undefined || !alone)) return;
    if (name === "paste-start") pasted = "";
    else if (name === "paste-end") {
      onPress({ text: pasted ?? "" });
      pasted = undefined;
    } else if (pasted !== undefined) pasted += sequence === "\r" ? "\n" : sequence;
    else if (/^[\r\n\t]$/.test(sequence) && burstUntil > 0) onPress({ text: sequence === "\t" ? "\t" : "\n" });
    else if (sequence === "\n") onPress({ key: "return" });
    else if (name === "escape") onPress({ key: name });
    else if (text !== undefined && !/\p{Cc}/u.test(text)) onPress({ text, alone });
    else onPress({ key: `${ctrl ? "ctrl+" : ""}${meta ? "alt+" : ""}${shift ? "shift+" : ""}${name}` });
  };
  emitKeypressEvents(input, { escapeCodeTimeout: ESCAPE_MS } as unknown as Interface);
  input.on("data", onData).on("keypress", onKey).setRawMode(true).resume();
  return () => void input.off("data", onData).off("keypress", onKey).setRawMode(false).pause();
}
