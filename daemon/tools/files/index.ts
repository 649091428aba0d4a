import type { Tool } from "../../conversation/tool.ts";
import { editFileTool } from "./edit-file.ts";
import { readFileTool } from "./read-file.ts";
import { Readings } from "./readings.ts";
import { writeFileTool } from "./write-file.ts";

export { fencePath } from "./fence.ts";
export { readInstructions } from "./instructions.ts";

export function fileTools(): Tool[] {
  const readings = new Readings();
  return [readFileTool(readings), writeFileTool(readings), editFileTool(readings)];
}
