import type { ToolCallView } from "../../protocol/rpc/update.ts";
import { diffOf } from "../sdk/turn-text.ts";
import type { CallItem } from "./messages.ts";

const OUTPUT_CHARS = 20_000;

/** A call as the view shows it, after an update that gives only what has changed. */
export function callItem(before: CallItem | undefined, update: ToolCallView, root: string): CallItem {
  const content = update.content ?? [];
  const diffs = content.flatMap((each) => (each.type === "diff" ? [diffOf(each, root, "@")] : []));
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
