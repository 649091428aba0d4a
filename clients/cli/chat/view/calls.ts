import { relative } from "node:path";
import type { ToolCallView } from "../../../../protocol/methods/update.ts";
import { changesOf, commandOf, diffOf, outputOf } from "../../../sdk/turn-text.ts";
import { count } from "../../output.ts";
import { clip, indented, type Line, linesOf, span, wrap } from "../screen/styled.ts";
import { DIFF_COLOURS } from "../transcript.ts";

const OUTPUT_LINES = 8;
const LONGEST_OUTPUT_LINE = 1000;
const INDENT = span("  ");

/** Returns a call as it is first shown. Nothing in it is cut, since this is what the user approves. */
export function callHeading(call: ToolCallView): Line[] {
  const command = commandOf(call);
  const title =
    command === undefined ? linesOf(call.title ?? "", "bold") : indented(linesOf(command, "bold"), span("$ "));
  const input = call.kind === "other" ? Object.entries(Object(call.rawInput)).flatMap(argumentLines) : [];
  const background = inBackground(call) ? [[span("In the background", "dim")]] : [];
  const diffs = changesOf(call).flatMap((change, _, all) => {
    const { path, lines } = diffOf(change, process.cwd(), "@@ ");
    const name =
      all.length === 1 && call.title?.endsWith(relative(process.cwd(), change.path))
        ? []
        : [[INDENT, span(path, "bold")]];
    return [...name, ...lines.map((line) => [span(`  ${line}`, DIFF_COLOURS[line[0] ?? ""] ?? "dim")])];
  });
  return [...indented(title, span("● ", "cyan")), ...indented([...background, ...input], INDENT), ...diffs];
}

/** A text's later lines are indented, so that none can pass for another argument. */
function argumentLines([name, value]: [string, unknown]): Line[] {
  return indented(linesOf(typeof value === "string" ? value : JSON.stringify(value), "dim"), span(`${name}: `, "dim"));
}

function inBackground({ kind, rawInput }: ToolCallView): boolean {
  return kind === "execute" && Object(rawInput).background === true;
}

/** Names what a question is about, since the top of a long diff or command has scrolled away by then. */
export function callSubject(call: ToolCallView): string {
  const command = commandOf(call)?.split("\n");
  if (command)
    return `${inBackground(call) ? "Keep running" : "Run"} ${command[0]}${command.length > 1 ? ` (and ${count(command.length - 1, "more line")})` : ""}`;
  const files = changesOf(call).map((change) => {
    const { path, lines } = diffOf(change, process.cwd(), "@@ ");
    const marked = (mark: string): number => lines.filter((line) => line.startsWith(mark)).length;
    return `${path} +${marked("+")} -${marked("-")}`;
  });
  return files.length > 0 ? `Change ${files.join(", ")}` : (call.title ?? "This call");
}

/** Returns the end of a call's output. */
export function callOutput(call: ToolCallView, width: number): Line[] {
  const failed = call.status === "failed";
  const all = outputOf(call);
  const lines = all.slice(-OUTPUT_LINES).flatMap((line, index, { length }) => {
    const shown = [span(line.slice(0, LONGEST_OUTPUT_LINE), failed ? "red" : "dim")];
    return failed && index === length - 1 ? wrap(shown, width - 2) : [clip(shown, width - 2)];
  });
  const earlier = all.length > OUTPUT_LINES ? [[span("… earlier lines are not shown", "dim")]] : [];
  return indented([...earlier, ...lines], INDENT);
}

export function duration(ms: number): string {
  const seconds = Math.floor(ms / 1000);
  return seconds < 60 ? `${seconds}s` : `${Math.floor(seconds / 60)}m ${seconds % 60}s`;
}
