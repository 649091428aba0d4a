import { dirname, join, relative } from "node:path";
import { onAbort } from "../../../system/abort.ts";
import { toLf } from "../../../system/cursor-window.ts";
import { decode } from "../../../system/files/decode.ts";
import { type ToolContext, ToolFailure } from "../../conversation/tool.ts";
import { diskFailure, readText, type TextFile } from "./disk.ts";
import { canEncode, encode, PLAIN_UTF8 } from "./encoding.ts";
import { changedMeanwhile } from "./read-tracker.ts";
import { makeFolder, type Replacement, removeFolders, replaceFiles } from "./replace-files.ts";

/** A file of this size fits in one message even when every character is escaped. */
const MAX_BUFFER_BYTES = 1024 * 1024;
const MARK = "\uFEFF";

export interface CurrentFile extends TextFile {
  /** This is set if the editor gave the text. With `marked`, it keeps a byte order mark in its text. */
  readonly buffer?: { readonly unsaved: boolean; readonly marked: boolean };
}

export interface Change extends Replacement {
  readonly file: CurrentFile | undefined;
}

/** Reads a path that has passed the fence, as the user sees it: with its unsaved changes, if an editor offers them. */
export async function readCurrent(context: ToolContext, path: string, name: string): Promise<CurrentFile | undefined> {
  const { editor, session } = context;
  // The disk is read first, so that the editor is never asked for a link, a device or a binary file.
  const saved = await readText(path, name);
  if (!editor || !saved || saved.bytes.length > MAX_BUFFER_BYTES) return saved;
  const given = await askEditor(context, `read ${name}`, (signal) =>
    editor.read(session.id, editorPath(context, path), signal),
  );
  if (given === undefined) return saved;
  const marked = saved.encoding.mark !== "" && given.startsWith(MARK);
  const text = marked ? given.slice(1) : given;
  if (toLf(text) === toLf(saved.text)) return { ...saved, buffer: { unsaved: false, marked } };
  // A client that takes every file for UTF-8 has garbled this one.
  if (saved.encoding.charset !== "utf8" && /[\0\uFFFD]/.test(text)) return saved;
  const encoding = canEncode(text, saved.encoding) ? saved.encoding : PLAIN_UTF8;
  return { ...saved, text, encoding, bytes: encode(text, encoding, name), buffer: { unsaved: true, marked } };
}

/** Makes all the changes or none, through the editor where it can take them. It returns the folders that it made. */
export async function applyChanges(context: ToolContext, changes: readonly Change[]): Promise<string[]> {
  if (!context.editor) return replaceFiles(changes, context.signal);
  const current: Change[] = [];
  for (const change of changes) current.push({ ...change, file: await requireUnchanged(context, change) });
  for (const change of current) if (!suitsEditor(change)) requireSaved(change);

  const folders: string[] = [];
  const written: Change[] = [];
  const onDisk: Replacement[] = [];
  try {
    for (const change of current) {
      const { path, name, bytes } = change;
      if (bytes) await makeFolder(dirname(path), folders).catch((error) => Promise.reject(diskFailure(error, name)));
      if (bytes && suitsEditor(change) && (await writeBuffer(context, change, bytes))) {
        written.push(change);
        onDisk.push(...(await leftForDisk(change)));
      } else onDisk.push(requireSaved(change));
    }
    // The editor has its part by now, so a cancellation no longer stops the rest.
    await replaceFiles(onDisk, written.length > 0 ? undefined : context.signal);
    return folders;
  } catch (error) {
    const stuck: string[] = [];
    for (const change of written) await putBack(context, change).catch(() => stuck.push(change.name));
    await removeFolders(folders);
    if (stuck.length === 0) throw error;
    throw new ToolFailure(`Writing failed, and ${stuck.join(", ")} could not be put back. Tell the user.`);
  }
}

/** Says whether a change goes past an editor that may have the file open, whose user should then be told. */
export function bypassesEditor({ editor }: ToolContext, change: Change): boolean {
  return editor !== undefined && change.file !== undefined && change.bytes !== undefined && !suitsEditor(change);
}

/** ACP cannot delete a file, and carries only text. An editor that has not shown that it knows an encoding gets none. */
function suitsEditor({ file, bytes }: Change): boolean {
  const encoding = bytes && bytes.length <= MAX_BUFFER_BYTES && decode(bytes)?.encoding;
  if (!encoding || (file && file.bytes.length > MAX_BUFFER_BYTES)) return false;
  return file?.buffer !== undefined || (encoding.charset === "utf8" && encoding.mark === "");
}

async function requireUnchanged(context: ToolContext, { path, name, file }: Change): Promise<CurrentFile | undefined> {
  const now = await readCurrent(context, path, name);
  if (now && file ? toLf(now.text) !== toLf(file.text) : now !== file) throw changedMeanwhile(name);
  return now;
}

/** The next save would undo a change that is made on the disk alone. */
function requireSaved(change: Change): Change {
  if (!change.file?.buffer?.unsaved) return change;
  const cause = `${change.name} has unsaved changes in the editor, which cannot take this change, so nothing was written.`;
  throw new ToolFailure(`${cause} Ask the user to save it.`).showing(`${cause} Save it first.`);
}

function writeBuffer(context: ToolContext, { path, name, file }: Change, bytes: Buffer): Promise<boolean | undefined> {
  const text = (file?.buffer?.marked ? MARK : "") + decode(bytes)?.text;
  return askEditor(context, `write ${name}`, async (signal) =>
    context.editor?.write(context.session.id, editorPath(context, path), text, signal),
  );
}

/** Returns what the editor has left undone: a new file that it has not saved, or a file's mode. */
async function leftForDisk(change: Change): Promise<Replacement[]> {
  const file = await readText(change.path, change.name);
  const done = file && change.executable === undefined && (change.modeFrom ?? file.stats).mode === file.stats.mode;
  return done ? [] : [{ ...change, file, bytes: file?.bytes ?? change.bytes }];
}

async function putBack(context: ToolContext, change: Change): Promise<void> {
  const { path, name, file } = change;
  if (file) return void (await writeBuffer(context, change, file.bytes));
  const made = await readText(path, name);
  if (made) await replaceFiles([{ ...change, file: made, bytes: undefined }], undefined);
}

/** The editor knows the project by the name that it gave, which may lead through a link. */
function editorPath({ session }: ToolContext, path: string): string {
  return join(session.cwd, relative(session.root, path));
}

async function askEditor<Answer>(
  { signal, bounds }: ToolContext,
  what: string,
  ask: (signal: AbortSignal) => Promise<Answer>,
): Promise<Answer> {
  signal.throwIfAborted();
  const stop = new AbortController();
  const timer = setTimeout(() => stop.abort(), bounds.editorMs);
  const forget = onAbort(signal, () => stop.abort());
  try {
    return await ask(stop.signal);
  } catch (error) {
    signal.throwIfAborted();
    const why = stop.signal.aborted ? "it gave no answer in time" : String(Object(error).message).slice(0, 300);
    const cause = `The editor did not ${what}: ${why.replace(/\.$/, "")}.`;
    throw new ToolFailure(`${cause} Tell the user, and do not use the file another way.`).showing(cause);
  } finally {
    clearTimeout(timer);
    forget();
  }
}
