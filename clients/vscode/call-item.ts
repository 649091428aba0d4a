import { relative } from "node:path";
import { structuredPatch } from "diff";
import type { ToolCallView, ToolContent } from "../../protocol/rpc/update.ts";
import type { CallItem, Diff } from "./messages.ts";

const DIFF_MS = 1000;
const OUTPUT_CHARS = 20_000;

/** A call as the view shows it, after an update that gives only what has changed. */
export function callItem(before: CallItem | undefined, update: ToolCallView, root: string): CallItem {
  const content = update.content ?? [];
  const diffs = content.flatMap((each) => (each.type === "diff" ? [diffOf(each, root)] : []));
  const output = content.flatMap((each) => (each.type === "content" ? [each.content.text] : [])).join("\n");
  return {
    type: "call",
    title: update.title ?? before?.title ?? "A tool call",
    status: update._meta?.garrison.denied ? "denied" : (update.status ?? before?.status ?? "pending"),
    input: inputOf(update) ?? before?.input,
    output: (output.length > OUTPUT_CHARS ? `…${output.slice(-OUTPUT_CHARS)}` : output) || before?.output,
    diffs: diffs.length > 0 ? diffs : (before?.diffs ?? []),
    choices: before?.choices,
  };
}

// Never cut, since a title may be and this is what the user approves.
function inputOf({ kind, rawInput }: ToolCallView): string | undefined {
  if (rawInput === undefined || (kind !== "execute" && kind !== "other")) return undefined;
  const { command } = Object(rawInput);
  return kind === "execute" && typeof command === "string" ? command : JSON.stringify(rawInput, null, 2);
}

function diffOf({ path, oldText, newText }: Extract<ToolContent, { type: "diff" }>, root: string): Diff {
  const before = oldText ?? "";
  const patch = structuredPatch("", "", before, newText, "", "", { context: 2, timeout: DIFF_MS });
  const marked = (text: string, mark: string): string[] => text.split("\n").map((line) => mark + line);
  const lines = patch
    ? patch.hunks.flatMap(({ newStart, lines }) => [`@line ${newStart}`, ...lines])
    : [...marked(before, "-"), ...marked(newText, "+")];
  return {
    path: `${relative(root, path)}${oldText === null ? " (new)" : ""}`,
    lines: lines.map((line) => line.replace(/\r$/, "")),
  };
}
