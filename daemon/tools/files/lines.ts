import type { ToolResult } from "../../conversation/tool.ts";

/** `skipLines` returns the offset `count` lines on from `from`, or the text's length if it ends first. */
export function skipLines(text: string, from: number, count: number): number {
  let at = from;
  for (let left = count; left > 0 && at < text.length; left--) at = text.indexOf("\n", at) + 1 || text.length;
  return at;
}

/** `countLines` counts the lines that start in `text` before `end`. */
export function countLines(text: string, end: number = text.length): number {
  let count = 0;
  for (let at = 0; at < end; at = skipLines(text, at, 1)) count++;
  return count;
}

/** `usableBytes` returns how many bytes a result may fill, leaving room for the note on what was cut. */
export function usableBytes(resultBytes: number): number {
  return Math.max(resultBytes - 300, resultBytes >> 1);
}

/** `linesThatFit` returns as many of the first `lines` as fit in a result. */
export function linesThatFit(lines: readonly string[], resultBytes: number): string[] {
  let room = usableBytes(resultBytes);
  const over = lines.findIndex((line) => {
    room -= Buffer.byteLength(line) + 1;
    return room < 0;
  });
  return lines.slice(0, over < 0 ? undefined : over);
}

/** Joins a listing's lines. If it was `cut`, it says so, and tells the model how to see the rest. */
export function listing(
  lines: readonly string[],
  cut: boolean,
  things: string,
  advice: string,
): Pick<ToolResult, "text" | "shown"> {
  const ending = (more: string): string => [...lines, `[Cut after ${lines.length} ${things}.${more}]`].join("\n");
  return cut ? { text: ending(` ${advice}`), shown: ending("") } : { text: lines.join("\n") };
}
