import * as z from "zod";
import { type Tool, type ToolContext, ToolFailure, type ToolResult } from "../../conversation/tool.ts";
import { defineTool } from "../define.ts";
import { readCurrent } from "./buffers.ts";
import { fenceAgain, fencePath, shownPath } from "./fence.ts";
import { countLines, skipLines, usableBytes } from "./lines.ts";
import { missingWithHint, repairPath } from "./near-path.ts";
import { withoutImages } from "./notebook.ts";
import type { ReadTracker } from "./read-tracker.ts";
import { SecretText } from "./secret-text.ts";

const NOTEBOOK_NOTE = "\n[Images and large outputs are not shown, so line numbers may differ from the file's.]";
const ENCODING_NOTE = "\n[The file is not UTF-8. It was read as Latin-1, so text outside ASCII may be wrong.]";

export function readFileTool(reads: ReadTracker): Tool {
  return defineTool({
    name: "read_file",
    kind: "read",
    repair: repairPath,
    description: "Read a text file. A long one is cut, with a note on how to go on.",
    schema: z.object({
      path: z.string().min(1).describe("Relative to the project's root"),
      offset: z.int().min(0).optional().describe("The first line to read, counted from 1"),
      limit: z.int().min(1).optional().describe("How many lines to read"),
    }),
    prepare: ({ path: given, offset, limit = Number.POSITIVE_INFINITY }, context) => {
      const path = fencePath(context, given, "read");
      const name = shownPath(context, path);
      const run = async (now: ToolContext): Promise<ToolResult> => {
        fenceAgain(now, given, path, "read");
        const file = await readCurrent(now, path, name);
        if (!file) throw await missingWithHint(now, path);
        const notebook = withoutImages(path, file.text);
        const note = notebook ? NOTEBOOK_NOTE : file.encoding.charset === "latin1" ? ENCODING_NOTE : "";
        const first = offset || 1;

        const source = await SecretText.scan(notebook ?? file.text, now.bounds.redactor, now.signal);
        const { next, ...result } = page(source, first, limit, usableBytes(now.bounds.resultBytes - note.length));

        reads.read(now.session, path, file.bytes, { first, next });
        return { ...result, text: result.text + note };
      };
      return { title: `Read ${name}`, paths: [path], run };
    },
  });
}

function page(source: SecretText, first: number, limit: number, room: number): ToolResult & { next?: number } {
  const { text } = source;
  if (text === "") return { text: "[The file is empty.]" };
  const total = countLines(text);
  if (first > total) throw new ToolFailure(`The file has only ${total} lines. Use a smaller offset.`);
  const start = skipLines(text, 0, first - 1);
  const firstEnd = skipLines(text, start, 1);
  let end = Math.min(skipLines(text, start, limit), start + room);
  let shown: ReturnType<SecretText["show"]>;
  for (;;) {
    if (end > firstEnd && end < text.length) end = text.lastIndexOf("\n", end - 1) + 1;
    shown = source.show(start, end);
    const bytes = Buffer.byteLength(shown.text);
    if (bytes <= room) break;
    end = start + Math.floor(((end - start) * room) / bytes);
  }
  if (start === 0 && end === text.length) return shown;

  const last = Math.max(first, countLines(text, end));
  const next = last < total ? last + 1 : undefined;
  const notes = [`Lines ${first}-${last} of ${total}.`];
  if (end < firstEnd) notes.push(`The line's last ${firstEnd - end} characters were cut: search them with grep.`);
  if (next) notes.push(`The rest was cut: go on with offset ${next}.`);
  const lines = shown.text.endsWith("\n") ? shown.text : `${shown.text}\n`;
  return { ...shown, text: `${lines}[${notes.join(" ")}]`, shown: `${lines}[${notes[0]}]`, next };
}
