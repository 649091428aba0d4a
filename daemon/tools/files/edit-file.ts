import * as z from "zod";
import { toLf } from "../../../system/cursor-window.ts";
import { type Tool, ToolFailure } from "../../conversation/tool.ts";
import { defineTool } from "../define.ts";
import { missingFile } from "./disk.ts";
import { draftText, openTarget, type Target, writingAction } from "./draft.ts";
import { countLines } from "./lines.ts";
import { repairPath } from "./near-path.ts";
import type { ReadTracker } from "./read-tracker.ts";

const PLACES_NAMED = 10;

export function editFileTool(reads: ReadTracker): Tool {
  return defineTool({
    name: "edit_file",
    kind: "edit",
    repair: repairPath,
    description: "Replace one piece of text in a file. Both texts are literal.",
    schema: z.object({
      path: z.string().min(1),
      old: z.string().min(1).describe("The exact text, with enough around it to occur only once"),
      new: z.string().describe("What takes its place"),
    }),
    prepare: async (args, context) => {
      const target = await openTarget(context, reads, args.path, "part");
      const { source, name } = target;
      if (!target.file) throw missingFile(name);
      const old = source.restore(toLf(args.old), name);
      const replacement = source.restore(toLf(args.new), name);
      const at = uniqueMatch(target, old);
      if (old === replacement)
        throw new ToolFailure("old and new are the same. Give the changed text as new.").showing(
          "The edit would change nothing.",
        );
      const edited = source.text.slice(0, at) + replacement + source.text.slice(at + old.length);
      return writingAction(`Edit ${name}`, [await draftText(target, edited)], reads);
    },
  });
}

function uniqueMatch({ source, name }: Target, old: string): number {
  const places: number[] = [];
  for (const at of source.find(old)) if (places.push(at) > PLACES_NAMED) break;
  const lineOf = (at: number): number => countLines(source.text, at + 1);
  const [first] = places;
  if (first === undefined) {
    const [near] = source.find(old.trim().split("\n", 1)[0]?.trim() || old);
    const hint =
      near === undefined ? "" : ` Its first line is at line ${lineOf(near)}, but spacing or the rest differs.`;
    throw new ToolFailure(
      `old was not found in ${name}.${hint} Read the file again, and copy the text exactly.`,
    ).showing(`The text to replace is not in ${name}.`);
  }
  if (places.length === 1) return first;
  const count = places.length > PLACES_NAMED ? `more than ${PLACES_NAMED}` : places.length;
  const lines = places.slice(0, PLACES_NAMED).map(lineOf).join(", ");
  throw new ToolFailure(
    `old is ambiguous: it occurs ${count} times in ${name} (lines ${lines}). Add surrounding lines to make it unique.`,
  ).showing(`The text to replace occurs ${count} times in ${name}.`);
}
