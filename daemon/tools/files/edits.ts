import { hash } from "node:crypto";
import { toLf } from "../../../system/cursor-window.ts";
import { decode } from "../../../system/files/decode.ts";
import { type FileChange, type FileEdit, type ToolContext, ToolFailure } from "../../conversation/tool.ts";
import { applyChanges, type Change, readCurrent } from "./buffers.ts";
import { fenceAgain, shownPath } from "./fence.ts";
import { removeFolders } from "./replace-files.ts";

/** Describes a change that has just been made, so that it can be undone. */
export async function editOf(
  context: ToolContext,
  { path, name, file }: Change,
  newText: string | null,
  folders: readonly string[],
): Promise<FileEdit> {
  // An editor may format a file as it saves it.
  const saved = context.editor && (await readCurrent(context, path, name).catch(() => undefined));
  return {
    path,
    original: file?.bytes,
    permissions: file && { mode: file.stats.mode, uid: file.stats.uid, gid: file.stats.gid },
    before: digestOf(file?.text),
    after: digestOf(saved?.text ?? newText),
    folders: folders.filter((folder) => path.startsWith(`${folder}/`)),
  };
}

/** Puts a file back as it was before an edit. It throws `ToolFailure` if the file is out of bounds or has changed since. */
export async function undoEdit(context: ToolContext, edit: FileEdit): Promise<void> {
  const { path, original, permissions } = edit;
  const name = shownPath(context, path);
  fenceAgain(context, `./${name}`, path, "write");
  const file = await readCurrent(context, path, name);
  const now = digestOf(file?.text);
  if (now !== edit.after && now !== edit.before) throw new ToolFailure("It has changed since.");
  if (now === edit.after && (file || original))
    await applyChanges(context, [{ path, name, file, bytes: original, modeFrom: permissions }]);
  await removeFolders(edit.folders);
}

/** Compares a file with how it was before an edit. It throws `ToolFailure` if the file is out of bounds. */
export async function changeSince(context: ToolContext, { path, original }: FileEdit): Promise<FileChange> {
  const name = shownPath(context, path);
  fenceAgain(context, `./${name}`, path, "read");
  const file = await readCurrent(context, path, name);
  return { path, oldText: (original && decode(original)?.text) ?? null, newText: file?.text ?? null };
}

/** Line ends do not count, since an editor's buffer and its file may differ in them. */
function digestOf(text: string | null | undefined): string | null {
  return typeof text === "string" ? hash("sha256", toLf(text), "base64") : null;
}
