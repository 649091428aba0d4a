import { lstat } from "node:fs/promises";
import * as z from "zod";
import { pacer } from "../../../system/pace.ts";
import { type Tool, type ToolContext, ToolFailure, type ToolResult } from "../../conversation/tool.ts";
import { defineTool } from "../define.ts";
import { diskFailure, MAX_FILE_MB, readText } from "./disk.ts";
import { Fence, fenceAgain, fencePath, shownPath } from "./fence.ts";
import { linesThatFit, listing, skipLines } from "./lines.ts";
import { repairPath } from "./near-path.ts";
import { InvalidPattern, ripgrep } from "./ripgrep.ts";
import { SecretText } from "./secret-text.ts";

const MAX_MATCHES = 200;
const LINE_CHARACTERS = 400;

interface MatchPosition {
  readonly line: number;
  /** The column is in bytes, counted from 1. */
  readonly column: number;
}

export function grepTool(): Tool {
  return defineTool({
    name: "grep",
    kind: "search",
    repair: repairPath,
    description: `Search the text of files, and list matches as path:line:text. Skips ignored and binary files, and those over ${MAX_FILE_MB} MB.`,
    schema: z.object({
      pattern: z.string().min(1).max(10_000).describe("A regular expression, as in ripgrep. (?i) ignores case"),
      path: z.string().optional().describe("A file or folder. The whole project if left out"),
    }),
    prepare: ({ pattern, path: given = "." }, context) => {
      const path = fencePath(context, given, "read");
      const name = shownPath(context, path);
      const run = async (now: ToolContext): Promise<ToolResult> => {
        fenceAgain(now, given, path, "read");
        const stats = await lstat(path).catch((error: unknown) => Promise.reject(diskFailure(error, name)));
        // This refuses a FIFO, which ripgrep would wait on, and says why a binary or huge file is not searched.
        if (!stats.isDirectory()) await readText(path, name);
        return search(now, pattern, given, path);
      };
      return { title: `Search ${name} for ${pattern}`, paths: [path], run };
    },
  });
}

/** A pattern that is no regular expression, such as `main(`, is sought as plain text. */
async function search(context: ToolContext, pattern: string, given: string, path: string): Promise<ToolResult> {
  try {
    const matches = await locate(context, [`--regexp=${pattern}`], given, path);
    if (matches.size > 0 || !pattern.includes("\\|")) return await report(context, matches);
    return {
      text: "No matches. Here \\| is a literal bar: write a|b for either of two patterns.",
      shown: "No matches.",
    };
  } catch (error) {
    if (!(error instanceof InvalidPattern)) throw error;
    const matches = await locate(context, ["--fixed-strings", `--regexp=${pattern}`], given, path);
    if (matches.size === 0) throw error;
    const found = await report(context, matches);
    return { ...found, text: `${found.text}\n[The pattern is no regular expression, so it was sought as plain text.]` };
  }
}

/**
 * `locate` takes only the positions from ripgrep. The text is read later through the fence, and redacted as a whole
 * file.
 */
async function locate(
  context: ToolContext,
  sought: readonly string[],
  given: string,
  path: string,
): Promise<Map<string, MatchPosition[]>> {
  const options = [
    ...["--with-filename", "--line-number", "--column", "--max-columns=1", "--crlf"],
    ...[`--max-filesize=${MAX_FILE_MB}M`, `--max-count=${MAX_MATCHES + 1}`, ...sought],
  ];
  const fence = new Fence(context);
  const pace = pacer(context.signal);
  const searched = shownPath(context, path);
  const matches = new Map<string, MatchPosition[]>();
  let hidden = "";
  let count = 0;
  for await (const record of ripgrep(context, { options, path, separator: "\n" })) {
    await pace();
    const [, name, line, column] = /^\.\/([^\0]+)\0(\d+):(\d+):/.exec(record) ?? [];
    if (name === undefined || name === hidden) continue;
    if (!matches.has(name)) {
      const asGiven = searched === "." ? `${given || "."}/${name}` : given + name.slice(searched.length);
      if (!fence.shows(asGiven)) {
        hidden = name;
        continue;
      }
      matches.set(name, []);
    }
    matches.get(name)?.push({ line: Number(line), column: Number(column) });
    if (++count > MAX_MATCHES) break;
  }
  return matches;
}

async function report(
  context: ToolContext,
  matches: ReadonlyMap<string, readonly MatchPosition[]>,
): Promise<ToolResult> {
  const lines: string[] = [];
  const families: string[][] = [];
  for (const name of [...matches.keys()].sort()) {
    context.signal.throwIfAborted();
    const source = await SecretText.scan(await textOf(context, name), context.bounds.redactor, context.signal);
    let [start, reached] = [0, 1];
    for (const { line, column } of matches.get(name) ?? []) {
      [start, reached] = [skipLines(source.text, start, line - reached), line];
      if (start === source.text.length) break;
      const { text, secrets } = excerpt(source, start, column);
      lines.push(`${name}:${line}:${text}`);
      families.push(secrets);
    }
  }
  const shown = linesThatFit(lines.slice(0, MAX_MATCHES), context.bounds.resultBytes);
  const secrets = [...new Set(families.slice(0, shown.length).flat())];
  const found = [...matches.values()].flat().length;
  const cut = shown.length < lines.length || found > MAX_MATCHES;
  if (!cut && shown.length === 0) return { text: "No matches.", secrets };
  return { ...listing(shown, cut, "matches", "Narrow the pattern or the path to see the others."), secrets };
}

async function textOf(context: ToolContext, name: string): Promise<string> {
  try {
    return (await readText(fencePath(context, `./${name}`, "read"), name))?.text ?? "";
  } catch (error) {
    if (error instanceof ToolFailure) return "";
    throw error;
  }
}

function excerpt(source: SecretText, start: number, column: number): { text: string; secrets: string[] } {
  const line = source.text.slice(start, skipLines(source.text, start, 1)).replace(/\r?\n$/, "");
  if (line.length <= LINE_CHARACTERS) return source.show(start, start + line.length);
  const match = Buffer.from(line.slice(0, column)).toString("utf8", 0, column - 1).length;
  const from = Math.max(0, match - LINE_CHARACTERS / 4);
  const to = Math.min(line.length, from + LINE_CHARACTERS);
  const { text, secrets } = source.show(start + from, start + to);
  return { text: `${from > 0 ? "[cut] " : ""}${text}${to < line.length ? " [cut]" : ""}`, secrets };
}
