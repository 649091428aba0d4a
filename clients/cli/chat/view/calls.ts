import { relative } from "node:path";
import { stripVTControlCharacters } from "node:util";
import type { ToolCallView } from "../../../../protocol/methods/update.ts";
import { type Change, diffOf } from "../../../sdk/turn-text.ts";
import { count } from "../../output.ts";
import { clip, indented, type Line, linesOf, span, wrap } from "../screen/styled.ts";
import { DIFF_COLOURS } from "../transcript.ts";

const OUTPUT_LINES = 8;
const LONGEST_OUTPUT_LINE = 1000;
const INDENT = span("  ");

function commandOf({ kind, rawInput }: ToolCallView): string | undefined {
  const { command } = Object(rawInput);
  return kind === "execute" && typeof command === "string" ? command : undefined;
}

function changesOf({ content = [] }: ToolCallView): Change[] {
  return content.filter((each) => each.type === "diff");
}

/** Returns a call as it is first shown. Nothing in it is cut, since this is what the user approves. */
export function callHeading(call: ToolCallView): Line[] {
  const command = commandOf(call);
  const title =
    command === undefined ? linesOf(call.title ?? "", "bold") : indented(linesOf(command, "bold"), span("$ "));
  const input =
    call.kind === "other" && Object.keys(Object(call.rawInput)).length > 0 ? JSON.stringify(call.rawInput) : "";
  const diffs = changesOf(call).flatMap((change, _, all) => {
    const { path, lines } = diffOf(change, process.cwd(), "@@ ");
    const name =
      all.length === 1 && call.title?.endsWith(relative(process.cwd(), change.path))
        ? []
        : [[INDENT, span(path, "bold")]];
    return [...name, ...lines.map((line) => [span(`  ${line}`, DIFF_COLOURS[line[0] ?? ""] ?? "dim")])];
  });
  return [...indented(title, span("● ", "cyan")), ...(input ? [[INDENT, span(input, "dim")]] : []), ...diffs];
}

/** Names what a question is about, since the top of a long diff or command has scrolled away by then. */
export function callSubject(call: ToolCallView): string {
  const command = commandOf(call)?.split("\n");
  if (command)
    return `Run ${command[0]}${command.length > 1 ? ` (and ${count(command.length - 1, "more line")})` : ""}`;
  const files = changesOf(call).map((change) => {
    const { path, lines } = diffOf(change, process.cwd(), "@@ ");
    const marked = (mark: string): number => lines.filter((line) => line.startsWith(mark)).length;
    return `${path} +${marked("+")} -${marked("-")}`;
  });
  return files.length > 0 ? `Change ${files.join(", ")}` : (call.title ?? "This call");
}

/** Returns the end of what a call has put out, or of why it failed. A read or an edit that worked needs no more words. */
export function callOutput({ kind, status, content = [] }: ToolCallView, width: number): Line[] {
  const failed = status === "failed";
  if (!failed && kind !== "execute" && kind !== "other") return [];
  const text = content.flatMap((each) => (each.type === "content" ? each.content.text : [])).join("\n");
  if (text.trim() === "") return [];
  const all = stripVTControlCharacters(text).trimEnd().split(/\r?\n/);
  const lines = all.slice(-OUTPUT_LINES).flatMap((line, index, { length }) => {
    // A progress bar draws over itself, and only its last state counts.
    const shown = [
      span((line.split("\r").findLast(Boolean) ?? "").slice(0, LONGEST_OUTPUT_LINE), failed ? "red" : "dim"),
    ];
    return failed && index === length - 1 ? wrap(shown, width - 2) : [clip(shown, width - 2)];
  });
  const earlier = all.length > OUTPUT_LINES ? [[span("… earlier lines are not shown", "dim")]] : [];
  return indented([...earlier, ...lines], INDENT);
}

export function duration(ms: number): string {
  const seconds = Math.floor(ms / 1000);
  return seconds < 60 ? `${seconds}s` : `${Math.floor(seconds / 60)}m ${seconds % 60}s`;
}
