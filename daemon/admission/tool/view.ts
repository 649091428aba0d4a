import type { ToolCallView, ToolContent } from "../../../protocol/methods/update.ts";
import { cutMiddle } from "../../../system/text.ts";
import type { ToolCall } from "../../conversation/message.ts";
import {
  type Action,
  type FileChange,
  type ShownCall,
  shownArguments,
  type Tool,
  toolLabel,
} from "../../conversation/tool.ts";

/**
 * This bounds all the diffs of one call, so that they fit well within one message even when every character is escaped.
 */
const MAX_DIFF_CHARACTERS = 1_000_000;
const MAX_INPUT_CHARACTERS = 100_000;
const CONTEXT_CHARACTERS = 400;
const BLOCK = 4096;
const DELETED = { garrison: { deleted: true } } as const;

/** These give the verb for a built-in tool's call, and the argument that is its object. */
const TITLES: ReadonlyMap<string, readonly [verb: string, object?: string]> = new Map([
  ["read_file", ["Read", "path"]],
  ["list_directory", ["List", "path"]],
  ["glob", ["Find", "pattern"]],
  ["grep", ["Search for", "pattern"]],
  ["write_file", ["Write", "path"]],
  ["edit_file", ["Edit", "path"]],
  ["apply_patch", ["Apply a patch"]],
  ["bash", ["", "command"]],
]);

export function textContent(text: string): ToolContent {
  return { type: "content", content: { type: "text", text } };
}

/** Returns a call as the user sees it, and approves it. */
export function viewOf(call: ToolCall, args: object | undefined, tool?: Tool, action?: Action): ToolCallView {
  const changes = action?.changes ?? [];
  return {
    toolCallId: call.id,
    title: action?.title ?? titleOf(call.name, args),
    kind: tool?.kind ?? "other",
    status: "pending",
    rawInput:
      !tool?.quiet && call.arguments.length <= MAX_INPUT_CHARACTERS ? args && shownArguments(tool, args) : undefined,
    locations: action?.paths?.slice(0, 100).map((path) => ({ path })),
    content:
      changes.length > 0 ? changes.map((change) => diffOf(change, MAX_DIFF_CHARACTERS / changes.length)) : undefined,
    _meta: { garrison: { tool: call.name.slice(0, 100) } },
  };
}

/** Returns the last update of a call. */
export function endingOf({ view, text, failed, denied }: ShownCall): ToolCallView {
  return {
    toolCallId: view.toolCallId,
    status: failed ? "failed" : "completed",
    content: [...(failed ? [] : (view.content ?? [])), ...(text ? [textContent(text)] : [])],
    _meta: { garrison: { ...view._meta?.garrison, denied } },
  };
}

export function parseArguments(text: string): Record<string, unknown> | undefined {
  try {
    const value: unknown = JSON.parse(text.trim() || "{}");
    // This also fails on nesting so deep that it could never be sent on.
    JSON.stringify(value);
    return typeof value === "object" && value !== null && !Array.isArray(value)
      ? (value as Record<string, unknown>)
      : undefined;
  } catch {
    return undefined;
  }
}

/** Names a call that its tool has not understood, such as one that the policy denied outright. */
function titleOf(name: string, args: object | undefined): string {
  const [verb, key = ""] = TITLES.get(name) ?? [toolLabel(name)];
  const object: unknown = Object(args)[key];
  const title = `${verb} ${typeof object === "string" ? object.trim().split("\n", 1)[0] : ""}`.trim();
  return title.slice(0, 200).toWellFormed() || "Run a command";
}

/** Returns a change as a diff. For a large file, it holds only the stretch that changes. */
function diffOf({ path, oldText, newText }: FileChange, limit: number): ToolContent {
  const [before, after] = [oldText ?? "", newText ?? ""];
  const file = { type: "diff", path, ...(newText === null && { _meta: DELETED }) } as const;
  if (before.length + after.length <= limit) return { ...file, oldText, newText: after };
  const shorter = Math.min(before.length, after.length);
  let start = 0;
  let end = 0;
  // Whole blocks are compared first, which is many times faster than single characters.
  const sameAt = (one: number, other: number): boolean =>
    before.slice(one, one + BLOCK) === after.slice(other, other + BLOCK);
  while (start + BLOCK <= shorter && sameAt(start, start)) start += BLOCK;
  while (start < shorter && before[start] === after[start]) start++;
  while (end + BLOCK <= shorter - start && sameAt(before.length - end - BLOCK, after.length - end - BLOCK))
    end += BLOCK;
  while (end < shorter - start && before.at(-1 - end) === after.at(-1 - end)) end++;
  const changed = (text: string): string =>
    cutMiddle(
      text.slice(Math.max(0, start - CONTEXT_CHARACTERS), text.length - Math.max(0, end - CONTEXT_CHARACTERS)),
      limit / 2,
    );
  return { ...file, oldText: oldText === null ? null : changed(before), newText: changed(after) };
}
