import { lstat } from "node:fs/promises";
import { resolve } from "node:path";
import * as z from "zod";
import { firstFew } from "../../../system/text.ts";
import { type Tool, type ToolContext, ToolFailure } from "../../conversation/tool.ts";
import { defineTool } from "../define.ts";
import { missingFile } from "./disk.ts";
import { type Draft, draftRemoval, draftText, openTarget, type Target, writingAction } from "./draft.ts";
import { type FilePatch, parsePatch } from "./patch-format.ts";
import { applyHunks } from "./patch-hunks.ts";
import type { ReadTracker } from "./read-tracker.ts";

const MAX_PATCH_CHARACTERS = 1_000_000;

export function applyPatchTool(reads: ReadTracker): Tool {
  return defineTool({
    name: "apply_patch",
    kind: "edit",
    description:
      "Apply a unified diff to one or more files, whole or not at all. /dev/null adds or deletes a file, and two " +
      "different names rename it. Context lines must be exact; line numbers need not be.",
    schema: z.object({ patch: z.string().min(1).max(MAX_PATCH_CHARACTERS) }),
    prepare: async ({ patch }, context) => {
      const drafts: Draft[] = [];
      for (const file of mergeByFile(parsePatch(patch))) {
        context.signal.throwIfAborted();
        drafts.push(...(await draftsFor(file, context, reads)));
      }
      const paths = drafts.map(({ path }) => path);
      const twice = drafts.find(({ path }, index) => paths.indexOf(path) !== index);
      if (twice) throw new ToolFailure(`The patch changes ${twice.name} twice. Send two patches, one after the other.`);
      const names = drafts.map(({ name }) => name);
      const verb = drafts.every(({ bytes }) => !bytes) ? "Delete" : "Patch";
      return writingAction(`${verb} ${firstFew(names, 3)}`, drafts, reads);
    },
  });
}

/** Models often repeat a file's header for each hunk. */
function mergeByFile(files: readonly FilePatch[]): FilePatch[] {
  const byNames = new Map<string, FilePatch>();
  for (const file of files) {
    const names = JSON.stringify([file.from, file.to]);
    const earlier = byNames.get(names);
    if (earlier) earlier.hunks.push(...file.hunks);
    else byNames.set(names, file);
  }
  return [...byNames.values()];
}

async function draftsFor(patch: FilePatch, context: ToolContext, reads: ReadTracker): Promise<Draft[]> {
  const { from, to, hunks, executable } = patch;
  const given = from ?? to;
  if (!given || to === "")
    throw new ToolFailure("A header in the patch names no file. Give its path after --- or +++.");
  const origin = await openTarget(context, reads, given, to === null && hunks.length === 0 ? "whole" : "part");
  if (from === null) requireAbsent(origin);
  else if (!origin.file) throw missingFile(origin.name);
  if (from === to && hunks.length === 0 && executable === undefined) {
    throw new ToolFailure(`The patch has no hunk for ${origin.name}. Start each with a line "@@".`);
  }
  const edited = await applyHunks(origin, hunks);
  if (from === null || from === to) return [{ ...(await draftText(origin, edited)), executable }];

  // The path is resolved by now, so removing it would remove a link's target and leave the link.
  if ((await lstat(resolve(context.session.root, from)).catch(() => undefined))?.isSymbolicLink()) {
    throw new ToolFailure(`${from} is a link, which a patch cannot delete or rename. Use bash.`);
  }
  if (to === null) {
    if (hunks.length === 0 || edited.trim() === "") return [draftRemoval(origin)];
    throw new ToolFailure(`The patch deletes ${origin.name}, but it has more lines than that. Read it again.`);
  }
  const destination = await openTarget(context, reads, to, "part");
  requireAbsent(destination);
  return [{ ...(await draftText(destination, edited, origin)), executable }, draftRemoval(origin)];
}

function requireAbsent({ file, name }: Target): void {
  if (file) throw new ToolFailure(`${name} already exists. Read it and patch it, or choose another name.`);
}
