import { readdir } from "node:fs/promises";
import * as z from "zod";
import { pacer } from "../../../system/pace.ts";
import type { Tool, ToolContext, ToolResult } from "../../conversation/tool.ts";
import { defineTool } from "../define.ts";
import { diskFailure, inFolder } from "./disk.ts";
import { Fence, fenceAgain, fencePath, shownPath } from "./fence.ts";
import { linesThatFit, listing } from "./lines.ts";
import { repairPath } from "./near-path.ts";

const MAX_ENTRIES = 1000;

export function listDirectoryTool(): Tool {
  return defineTool({
    name: "list_directory",
    kind: "read",
    repair: repairPath,
    description: "List a folder. Folders end in / and links in @.",
    schema: z.object({ path: z.string().default(".").describe("Relative to the project's root") }),
    prepare: ({ path: given }, context) => {
      const path = fencePath(context, given, "read");
      return { title: `List ${shownPath(context, path)}`, paths: [path], run: (now) => list(now, given, path) };
    },
  });
}

async function list(context: ToolContext, given: string, path: string): Promise<ToolResult> {
  fenceAgain(context, given, path, "read");
  const entries = await inFolder(path, (folder) => readdir(folder, { withFileTypes: true })).catch((error: unknown) => {
    throw diskFailure(error, shownPath(context, path));
  });
  const fence = new Fence(context);
  const pace = pacer(context.signal);
  const names: string[] = [];
  for (const entry of entries.sort((one, other) => (one.name < other.name ? -1 : 1))) {
    await pace();
    if (!fence.shows(`${given || "."}/${entry.name}`)) continue;
    const mark = entry.isSymbolicLink() ? "@" : "";
    if (names.push(entry.name + (entry.isDirectory() ? "/" : mark)) > MAX_ENTRIES) break;
  }
  if (names.length === 0) return { text: "[The folder is empty.]" };
  const shown = linesThatFit(names.slice(0, MAX_ENTRIES), context.bounds.resultBytes);
  if (shown.length < names.length) return listing(shown, true, "entries", "Use glob to find the others.");
  return { text: shown.join("\n") };
}
