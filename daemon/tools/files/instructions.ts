import { existsSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import { isInside, repositoryRoot } from "../../../system/paths.ts";
import { type ToolContext, ToolFailure } from "../../conversation/tool.ts";
import { readText } from "./disk.ts";
import { Fence, shownPath } from "./fence.ts";
import { SecretText } from "./secret-text.ts";

const NAMES = ["AGENTS.md", "CLAUDE.md"];
const MAX_BYTES = 32 * 1024;
const CUT = "\n[The rest was cut: instructions are limited to 32 KB.]";
const MAX_FOLDERS = 200;
/** What lies below these is another author's, who does not get to instruct the model. */
const DEPENDENCIES = ["node_modules", "site-packages", "vendor"];

export interface FolderInstructions {
  /** This is relative to the session's root. */
  readonly folder: string;
  readonly text: string;
}

/**
 * `readInstructions` joins each instruction file from the repository's root down to the session's. The nearest comes
 * last, and is the last to be cut.
 */
export async function readInstructions(context: ToolContext): Promise<string | undefined> {
  const { root } = context.session;
  const top = repositoryRoot(root) ?? root;
  const folders = [root];
  for (let folder = root; folder !== top; folders.push(folder)) folder = dirname(folder);
  const found = await readFolders(context, top, folders);
  return (
    found
      .map(({ text }) => text)
      .reverse()
      .join("\n\n") || undefined
  );
}

/**
 * `readFolderInstructions` reads those of the folders below the root that hold one of `paths`. The folders of the last
 * paths are the last to be cut.
 */
export function readFolderInstructions(context: ToolContext, paths: readonly string[]): Promise<FolderInstructions[]> {
  const { root } = context.session;
  const folders = new Set<string>();
  for (const path of paths.toReversed()) {
    if (folders.size >= MAX_FOLDERS) break;
    // The path itself may be a folder that was listed or searched.
    for (let folder = path; folder !== root && isInside(root, folder) && !folders.has(folder); folder = dirname(folder))
      if (
        !relative(root, folder)
          .split(sep)
          .some((name) => DEPENDENCIES.includes(name))
      )
        folders.add(folder);
  }
  return readFolders(context, root, [...folders]);
}

async function readFolders(
  context: ToolContext,
  top: string,
  folders: readonly string[],
): Promise<FolderInstructions[]> {
  const found: FolderInstructions[] = [];
  let room = MAX_BYTES - CUT.length;
  for (const folder of folders) {
    const whole = Buffer.from(room > 0 ? await readFolder(context, top, folder) : "");
    if (whole.length === 0) continue;
    // Decoding as a stream holds back a character that the cut has split.
    const kept = new TextDecoder().decode(whole.subarray(0, room), { stream: true });
    found.push({ folder: shownPath(context, folder), text: whole.length > room ? kept + CUT : kept });
    room -= whole.length + 2;
  }
  return found;
}

async function readFolder(context: ToolContext, top: string, folder: string): Promise<string> {
  const sections = new Map<string, string>();
  // This runs at every step of a turn, and most folders have neither file.
  for (const path of NAMES.map((name) => join(folder, name)).filter((each) => existsSync(each))) {
    const text = (await permittedText(new Fence(context, top), path)).trim();
    // One file is often a link to the other, or a copy of it.
    if (text === "" || sections.has(text)) continue;
    const shown = (await SecretText.scan(text, context.bounds.redactor, context.signal)).show(0, text.length).text;
    sections.set(text, `From ${shownPath(context, path)}:\n\n${shown}`);
  }
  return [...sections.values()].join("\n\n");
}

async function permittedText(fence: Fence, path: string): Promise<string> {
  try {
    return (await readText(fence.pass(path, "read"), path))?.text ?? "";
  } catch (error) {
    if (error instanceof ToolFailure) return "";
    throw error;
  }
}
