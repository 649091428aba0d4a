import { toLf } from "../../../system/cursor-window.ts";
import type { Encoding } from "../../../system/files/decode.ts";
import { pacer } from "../../../system/pace.ts";
import { ToolFailure } from "../../conversation/tool.ts";

export const PLAIN_UTF8: Encoding = { charset: "utf8", mark: "" };

const BLOCK = 32 * 1024;

export function canEncode(text: string, { charset }: Encoding): boolean {
  return charset !== "latin1" || !/[\u0100-\uffff]/.test(text);
}

export function encode(text: string, { charset, mark }: Encoding, name: string): Buffer {
  if (!canEncode(text, { charset, mark })) {
    throw new ToolFailure(`${name} is in Latin-1, which lacks a character of the new text. Use an escape or ASCII.`);
  }
  const body = charset === "utf16be" ? Buffer.from(text, "utf16le").swap16() : Buffer.from(text, charset);
  return mark === "" ? body : Buffer.concat([Buffer.from(mark, "hex"), body]);
}

/**
 * `keepLineEnds` gives `edited`, whose lines end in LF, the line ends of `original`. Where they are mixed, each line
 * keeps its own.
 */
export async function keepLineEnds(original: string, edited: string): Promise<string> {
  if (!original.includes("\r\n")) return edited;
  // The blocks at both ends that the edit left alone are passed over. The lines next to the change stay in view.
  const pace = pacer(undefined);
  let [start, end, from, to] = [0, original.length, 0, edited.length];
  for (; ; await pace()) {
    const next = original.indexOf("\n", start + BLOCK) + 1;
    if (next === 0 || next === end) break;
    const block = toLf(original.slice(start, next));
    if (!edited.startsWith(block + toLf(original.slice(next, next + BLOCK)).slice(0, -1), from)) break;
    [start, from] = [next, from + block.length];
  }
  for (; ; await pace()) {
    const next = original.lastIndexOf("\n", end - BLOCK) + 1;
    if (next <= start + BLOCK) break;
    const [block, context] = [toLf(original.slice(next, end)), toLf(original.slice(next - BLOCK, next))];
    if (to - block.length - context.length < from || !edited.endsWith(context + block, to)) break;
    [end, to] = [next, to - block.length];
  }
  const middle = withLineEndsOf(original.slice(start, end), edited.slice(from, to));
  return original.slice(0, start) + middle + original.slice(end);
}

function withLineEndsOf(original: string, edited: string): string {
  if (!original.includes("\r\n")) return edited;
  if (!/(?<!\r)\n/.test(original)) return edited.replaceAll("\n", "\r\n");
  const before = original.split("\n").slice(0, -1);
  const after = edited.split("\n");
  const unended = after.pop() ?? "";
  const bare = (line: string | undefined): string | undefined => (line?.endsWith("\r") ? line.slice(0, -1) : line);
  const shorter = Math.min(before.length, after.length);
  let head = 0;
  while (head < shorter && bare(before[head]) === after[head]) head++;
  let tail = 0;
  while (head + tail < shorter && bare(before.at(-1 - tail)) === after.at(-1 - tail)) tail++;

  const waiting = new Map<string | undefined, string[]>();
  for (const line of before.slice(head, before.length - tail).reverse()) {
    const same = waiting.get(bare(line));
    if (same) same.push(line);
    else waiting.set(bare(line), [line]);
  }
  const middle = after.slice(head, after.length - tail).map((line, index) => {
    const neighbour = before[Math.min(head + index, before.length - 1)];
    return waiting.get(line)?.pop() ?? (neighbour?.endsWith("\r") ? `${line}\r` : line);
  });
  return [...before.slice(0, head), ...middle, ...before.slice(before.length - tail), unended].join("\n");
}
