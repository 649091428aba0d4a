import { randomBytes } from "node:crypto";
import type { Stats } from "node:fs";
import { mkdir, open, rename, rmdir, unlink } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { errorCode } from "../../../system/errors.ts";
import { KeyedMutex } from "../../../system/keyed-mutex.ts";
import { ToolFailure } from "../../conversation/tool.ts";
import { diskFailure, inFolder, readText, type TextFile } from "./disk.ts";
import { changedMeanwhile } from "./read-tracker.ts";

export interface Replacement {
  /** This path has passed the fence. */
  readonly path: string;
  readonly name: string;
  /** The path must still hold this file. If it is undefined, the path must still be missing. */
  readonly file: TextFile | undefined;
  /** The file is deleted if this is undefined. */
  readonly bytes: Buffer | undefined;
  /** The new file takes its mode and owner from these stats. */
  readonly modeFrom: Pick<Stats, "mode" | "uid" | "gid"> | undefined;
  readonly executable?: boolean | undefined;
}

/** All sessions share this, since they share the disk. */
const WRITERS = new KeyedMutex();

/**
 * `replaceFiles` replaces all the files or none, and returns the folders that it made. No other session writes one of the
 * files between its check and its write.
 */
export function replaceFiles(replacements: readonly Replacement[], signal: AbortSignal | undefined): Promise<string[]> {
  // Some file systems take other spellings for the same file.
  const keys = replacements.map(({ path }) => path.normalize().toLowerCase());
  return WRITERS.run(keys, () => checkAndReplace(replacements, signal));
}

/** New contents are written beside their files first, so only renames are left to fail, and to undo. */
async function checkAndReplace(
  replacements: readonly Replacement[],
  signal: AbortSignal | undefined,
): Promise<string[]> {
  const staged = new Map<Replacement, string>();
  const folders: string[] = [];
  const done: Replacement[] = [];
  let current = "";
  try {
    if (replacements.length > 1) for (const one of replacements) await requireUnchanged(one);
    for (const one of replacements) {
      current = one.name;
      if (!one.bytes) continue;
      await makeFolder(dirname(one.path), folders);
      staged.set(one, await stage(one, one.bytes));
    }
    signal?.throwIfAborted();
    for (const one of replacements) {
      current = one.name;
      await requireUnchanged(one);
      await install(one.path, staged.get(one));
      done.push(one);
    }
    return folders;
  } catch (error) {
    const stuck: string[] = [];
    for (const one of done) await undo(one).catch(() => stuck.push(one.name));
    for (const [{ path }, name] of staged) await install(join(dirname(path), name), undefined).catch(() => {});
    await removeFolders(folders);
    if (stuck.length === 0) throw diskFailure(error, current);
    throw new ToolFailure(`Writing ${current} failed, and ${stuck.join(", ")} could not be put back. Tell the user.`);
  }
}

async function requireUnchanged({ path, name, file }: Replacement): Promise<void> {
  const now = await readText(path, name);
  const same = now && file ? now.bytes.equals(file.bytes) && now.stats.mode === file.stats.mode : now === file;
  if (!same) throw changedMeanwhile(name);
}

/** Removes those of the folders that are empty, the last first. */
export async function removeFolders(folders: readonly string[]): Promise<void> {
  for (const folder of folders.toReversed())
    await inFolder(dirname(folder), (parent) => rmdir(join(parent, basename(folder)))).catch(() => {});
}

/** Makes a folder and its missing parents, and adds each to `made`. */
export async function makeFolder(folder: string, made: string[]): Promise<void> {
  try {
    await inFolder(folder, async () => {});
  } catch (error) {
    if (errorCode(error) !== "ENOENT") throw error;
    await makeFolder(dirname(folder), made);
    await inFolder(dirname(folder), (parent) => mkdir(join(parent, basename(folder)))).then(
      () => made.push(folder),
      // Another session may have just made it for a file of its own.
      (failure: unknown) => errorCode(failure) === "EEXIST" || Promise.reject(failure),
    );
  }
}

/** `stage` writes a new file beside `path`, and returns its name. */
function stage({ path, modeFrom, executable }: Replacement, bytes: Buffer): Promise<string> {
  const name = `.garrison-${randomBytes(8).toString("hex")}.tmp`;
  return inFolder(dirname(path), async (folder) => {
    const handle = await open(join(folder, name), "wx", modeFrom ? 0o600 : 0o666);
    try {
      await handle.writeFile(bytes);
      // Only root may give a file away, and failing to is no reason to refuse the edit.
      if (modeFrom) await handle.chown(modeFrom.uid, modeFrom.gid).catch(() => {});
      const mode = (modeFrom ?? (await handle.stat())).mode & 0o7777;
      if (executable !== undefined) await handle.chmod(executable ? mode | ((mode & 0o444) >> 2) : mode & ~0o111);
      else if (modeFrom) await handle.chmod(mode);
      await handle.datasync();
      return name;
    } catch (error) {
      await unlink(join(folder, name));
      throw error;
    } finally {
      await handle.close();
    }
  });
}

/** `install` renames a staged file over `path`, or deletes `path` if nothing is staged. */
function install(path: string, staged: string | undefined): Promise<void> {
  return inFolder(dirname(path), (folder) => {
    const target = join(folder, basename(path));
    return staged === undefined ? unlink(target) : rename(join(folder, staged), target);
  });
}

async function undo(one: Replacement): Promise<void> {
  const { path, file } = one;
  await install(path, file && (await stage({ ...one, modeFrom: file.stats, executable: undefined }, file.bytes)));
}
