import type { Tool } from "../../conversation/tool.ts";
import { applyPatchTool } from "./apply-patch.ts";
import { editFileTool } from "./edit-file.ts";
import { globTool } from "./glob.ts";
import { grepTool } from "./grep.ts";
import { listDirectoryTool } from "./list-directory.ts";
import { readFileTool } from "./read-file.ts";
import { ReadTracker } from "./read-tracker.ts";
import { writeFileTool } from "./write-file.ts";

export { changeSince, undoEdit } from "./edits.ts";
export { fencePath } from "./fence.ts";
export { readFolderInstructions, readInstructions } from "./instructions.ts";

export function fileTools(): Tool[] {
  const reads = new ReadTracker();
  return [
    readFileTool(reads),
    listDirectoryTool(),
    globTool(),
    grepTool(),
    writeFileTool(reads),
    editFileTool(reads),
    applyPatchTool(reads),
  ];
}
