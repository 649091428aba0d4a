import { toLf } from "../../../system/cursor-window.ts";
import { pacer } from "../../../system/pace.ts";
import { type Action, type FileEdit, type ToolContext, ToolFailure, type ToolResult } from "../../conversation/tool.ts";
import { applyChanges, bypassesEditor, type Change, type CurrentFile, readCurrent } from "./buffers.ts";
import { MAX_FILE_BYTES, MAX_FILE_MB } from "./disk.ts";
import { editOf } from "./edits.ts";
import { encode, keepLineEnds, PLAIN_UTF8 } from "./encoding.ts";
import { fenceAgain, fencePath, shownPath } from "./fence.ts";
import type { ReadTracker } from "./read-tracker.ts";

import { SecretText } from "./secret-text.ts";

const PAST_EDITOR = " It was written to the disk, past the editor: if it is open there, reload it before you save.";

/** A target is a file that is about to change, as it is now. */
export interface Target {
  readonly given: string;
  readonly path: string;
  readonly name: string;
  readonly file: CurrentFile | undefined;
  /** Edits work on this text, whose lines end in LF. */
  readonly source: SecretText;
}

export interface Draft extends Change {
  readonly given: string;
  readonly newText: string | null;
}

export async function openTarget(
  context: ToolContext,
  reads: ReadTracker,
  given: string,
  extent: "whole" | "part",
): Promise<Target> {
  const path = fencePath(context, given, "write");
  if (given.endsWith("/")) throw new ToolFailure(`${given} names a folder. Name a file in it.`);
  const name = shownPath(context, path);
  // Each step takes the whole of a file that may be long, so other work gets its turn between them.
  const pace = pacer(context.signal);
  const file = await readCurrent(context, path, name);
  await pace();
  if (file) reads.requireFresh(context.session, path, file.bytes, { name, whole: extent === "whole" });
  await pace();
  const source = await SecretText.scan(toLf(file?.text ?? ""), context.bounds.redactor, context.signal);
  return { given, path, name, file, source };
}

/** `edited` takes the line ends, encoding and mode of `origin`, which differs from `target` in a rename. */
export async function draftText(target: Target, edited: string, origin: Target = target): Promise<Draft> {
  const { given, path, name, file } = target;
  const pace = pacer(undefined);
  await origin.source.requireStillHidden(edited, name);

  const newText = await keepLineEnds(origin.file?.text ?? "", edited);
  await pace();
  const bytes = encode(newText, origin.file?.encoding ?? PLAIN_UTF8, name);
  await pace();

  if (bytes.length > MAX_FILE_BYTES) throw new ToolFailure(`${name} would be over ${MAX_FILE_MB} MB. Split it.`);
  return { given, path, name, file, newText, bytes, modeFrom: origin.file?.stats };
}

export function draftRemoval({ given, path, name, file }: Target): Draft {
  return { given, path, name, file, newText: null, bytes: undefined, modeFrom: undefined };
}

export function writingAction(title: string, drafts: readonly Draft[], reads: ReadTracker): Action {
  return {
    title,
    paths: drafts.map(({ path }) => path),
    changes: drafts.map(({ path, file, newText }) => ({ path, oldText: file?.text ?? null, newText })),
    run: async (context: ToolContext): Promise<ToolResult> => {
      for (const { given, path } of drafts) fenceAgain(context, given, path, "write");
      const folders = await applyChanges(context, drafts);
      for (const { path, bytes } of drafts) reads.wrote(context.session, path, bytes);
      const edits: FileEdit[] = [];
      for (const draft of drafts) edits.push(await editOf(context, draft, draft.newText, folders));
      const shown = drafts.map((draft) => outcome(draft) + (bypassesEditor(context, draft) ? PAST_EDITOR : ""));
      return { text: drafts.map(outcome).join("\n"), shown: shown.join("\n"), edits };
    },
  };
}

function outcome({ name, file, bytes }: Draft): string {
  if (!bytes) return `Deleted ${name}.`;
  return `${file ? "Updated" : "Created"} ${name}.`;
}
