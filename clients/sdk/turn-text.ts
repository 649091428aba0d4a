import { relative } from "node:path";
import { fileURLToPath } from "node:url";
import { stripVTControlCharacters } from "node:util";
import { structuredPatch } from "diff";
import type { ContentBlock } from "../../protocol/methods/session.ts";
import type { ToolCallView, ToolContent } from "../../protocol/methods/update.ts";
import { attempt } from "../../system/errors.ts";

/** The files that are attached to one message may hold this much. */
export const MAX_ATTACHED_BYTES = 1024 * 1024;
const DIFF_MS = 1000;

export type Change = Extract<ToolContent, { type: "diff" }>;

export function blockText(block: ContentBlock): string {
  return block.type === "text" ? block.text : `(${block.type === "resource" ? block.resource.uri : block.uri})`;
}

/** Names an attachment by its path from `root`, and by its lines if its URI ends as `#L3-5` or `#L3:5` does. */
export function attachmentName(uri: string, root: string): string {
  const [, first, last] = /#L(\d+)(?:[-:]L?(\d+))?$/.exec(uri) ?? [];
  const name = attempt(() => relative(root, fileURLToPath(uri)) || ".") ?? uri.replace(/^untitled:|#L.*/g, "");
  return `${name}${first ? `:${first}` : ""}${last ? `-${last}` : ""}`;
}

export function commandOf({ kind, rawInput }: ToolCallView): string | undefined {
  const { command } = Object(rawInput);
  return kind === "execute" && typeof command === "string" ? command : undefined;
}

export function changesOf({ content = [] }: ToolCallView): Change[] {
  return content.filter((each) => each.type === "diff");
}

/** Returns the lines that a call has put out, or why it failed. A read or an edit that worked needs no more words. */
export function outputOf({ kind, status, content = [] }: ToolCallView): string[] {
  if (status !== "failed" && kind !== "execute" && kind !== "other") return [];
  const text = content.flatMap((each) => (each.type === "content" ? each.content.text : [])).join("\n");
  if (text.trim() === "") return [];
  const lines = stripVTControlCharacters(text).trimEnd().split(/\r?\n/);
  // A progress bar draws over itself, and only its last state counts.
  return lines.map((line) => line.split("\r").findLast(Boolean) ?? "");
}

/**
 * Formats a change as a diff, whose hunks open with `hunkMark` and a line number. A change that is too slow to compare
 * is shown whole.
 */
export function diffOf(
  { path, oldText, newText, _meta }: Change,
  root: string,
  hunkMark: string,
): { path: string; lines: string[] } {
  const before = oldText ?? "";
  const patch = structuredPatch("", "", before, newText, "", "", { context: 2, timeout: DIFF_MS });
  const marked = (text: string, mark: string): string[] => text.split("\n").map((line) => mark + line);
  const lines = patch
    ? patch.hunks.flatMap(({ newStart, lines }) => [`${hunkMark}line ${newStart}`, ...lines])
    : [...marked(before, "-"), ...marked(newText, "+")];
  return {
    path: `${relative(root, path)}${oldText === null ? " (new)" : _meta?.garrison.deleted ? " (deleted)" : ""}`,
    lines: lines.map((line) => line.replace(/\r$/, "")),
  };
}
