import { readdirSync, readlinkSync } from "node:fs";
import { mkdir, open, symlink } from "node:fs/promises";
import { dirname, join, relative } from "node:path";
import { textAt } from "../../system/files/text.ts";
import { entryAt, foldersAbove } from "../../system/sandbox/paths.ts";
import { type Cover, SandboxError } from "../../system/sandbox/plan.ts";
import type { Covers } from "./covers.ts";
import { FILTER_NAME, filterConfig } from "./git-filter.ts";
import type { Git, Repository } from "./repository.ts";

const MOST_STAND_INS = 20_000;
export const NOTICE = "# Hidden: the policy excludes this file.";
const PADDED_NOTICE = new RegExp(String.raw`(?<=${NOTICE.replaceAll(".", "\\.")}\n)[ \0]+`, "g");

/** A stand-in is padded to its file's size, which would only fill the model's context. */
export function withoutPadding(output: string): string {
  return output.includes(NOTICE) ? output.replace(PADDED_NOTICE, "") : output;
}

interface Tracked {
  readonly name: string;
  readonly mode: number;
  readonly size: number;
}

interface StandIn extends Tracked {
  /** A stand-in for a symbolic link leads here. */
  readonly link: string | undefined;
}

/**
 * `planStandIns` makes a repository's hidden files look untouched to git, with no flag in its index that a crash could
 * leave. A tracked file is replaced by a notice of the size that the index expects, and a clean filter gives git the
 * staged content in its place. Git is told to ignore the other hidden files. The result says what to mount where.
 */
export async function planStandIns(
  repository: Repository,
  hidden: readonly string[],
  { git, store }: { readonly git: Git; readonly store: Covers },
): Promise<{ covers: Cover[]; tracked: boolean }> {
  const { top, commonDir } = repository;
  const names = hidden.map((path) => relative(top, path));
  const isFolder = new Map(names.map((name) => [name, entryAt(join(top, name))?.isDirectory()]));
  const covered = new Set<string>();
  const standIns: StandIn[] = [];
  for (const entry of await trackedAmong(repository, names, git)) {
    const name = [entry.name, ...foldersAbove(`/${entry.name}`).map((path) => path.slice(1))].find((each) =>
      isFolder.has(each),
    );
    // A file that has become a folder, or the reverse, stays unreadable.
    if (!name || isFolder.get(name) !== (name !== entry.name || isSubmodule(entry))) continue;
    standIns.push(standInFor(entry, `${top}/${entry.name}`));
    covered.add(name);
  }

  const info = join(commonDir, "info");
  const covers: Cover[] = [{ path: info, source: await store.files(infoFiles(info, names, [...covered])) }];
  if (covered.size === 0) return { covers, tracked: false };
  const tree = await store.tree(standIns, async (folder) => {
    for (const standIn of standIns) await writeStandIn(join(folder, standIn.name), standIn);
  });
  for (const name of covered) covers.push({ path: join(top, name), source: join(tree, name) });
  const path = join(commonDir, "config");
  const filter = await filterConfig(store);
  const copy = await store.files({ config: textUnlessLinked(path) + filter });
  return { covers: [...covers, { path, source: join(copy, "config"), appended: filter }], tracked: true };
}

/** `infoFiles` returns the files of git's `info` folder, with the lines that ignore and filter the hidden files. */
function infoFiles(info: string, hidden: readonly string[], covered: readonly string[]): Record<string, string> {
  const attributes = covered
    .flatMap((name) => [`/${escapePattern(name)}`, `/${escapePattern(name)}/**`])
    .map(
      (pattern) => `"${pattern.replace(/["\\]/g, "\\$&")}" filter=${FILTER_NAME} -text -ident !working-tree-encoding`,
    );
  const copy = (name: string): string => textUnlessLinked(join(info, name));
  return {
    ...Object.fromEntries(readdirSync(info).map((name) => [name, copy(name)])),
    exclude: [copy("exclude"), ...hidden.map((name) => `/${escapePattern(name)}`), ""].join("\n"),
    attributes: [copy("attributes"), ...attributes, ""].join("\n"),
  };
}

/** The copy is readable in the sandbox, so a link, which could lead to a hidden file, is not followed. */
function textUnlessLinked(path: string): string {
  return entryAt(dirname(path))?.isDirectory() && entryAt(path)?.isFile() ? textAt(path) : "";
}

async function trackedAmong({ top, gitDir }: Repository, names: readonly string[], git: Git): Promise<Tracked[]> {
  const index = entryAt(join(gitDir, "index"));
  const state = (): string => [gitDir, index?.ino, index?.size, index?.ctimeMs].join();
  const listing = await git(top, ["ls-files", "-z", "--stage", "--debug", "--", ...names], state);
  const found = new Map<string, Tracked>();
  const records = /(\d{6}) [\da-f]+ \d\t([^\0]+)\0(?: {2}.*\n){4} {2}size: (\d+).*\n/g;
  for (const [, mode = "", name = "", size] of listing.matchAll(records)) {
    // A command may have written the index, and these names become paths.
    if (name.split("/").some((part) => part === "" || part === "." || part === "..")) continue;
    found.set(name, { name, mode: Number.parseInt(mode, 8), size: Number(size) });
  }
  if (found.size > MOST_STAND_INS) {
    const message = `The sandbox cannot hide more than ${MOST_STAND_INS} tracked files. Narrow [content] exclude.`;
    throw new SandboxError(message);
  }
  // Links come last, deepest first, so that nothing is written through one.
  const order = ({ mode, name }: Tracked): number => (mode === 0o120000 ? 1 / name.length : 0);
  return [...found.values()].sort((one, other) => order(one) - order(other));
}

function standInFor(entry: Tracked, real: string): StandIn {
  const link = entry.mode === 0o120000 && entryAt(real)?.isSymbolicLink() ? readlinkSync(real) : undefined;
  // Git records no size for a file that it has yet to compare, and would record ours.
  return { ...entry, link, size: entry.size || (entryAt(real)?.size ?? 0) };
}

async function writeStandIn(path: string, standIn: StandIn): Promise<void> {
  const { mode, size, link } = standIn;
  await mkdir(isSubmodule(standIn) ? path : dirname(path), { recursive: true });
  if (isSubmodule(standIn)) return;
  if (link !== undefined) return symlink(link, path);
  const file = await open(path, "wx", mode & 0o100 ? 0o755 : 0o644);
  try {
    await file.write(`${NOTICE}\n`.padEnd(Math.min(size, 4096), " "));
    await file.truncate(size);
    // An old time spares git from comparing it again and again.
    await file.utimes(1, 1);
  } finally {
    await file.close();
  }
}

function isSubmodule({ mode }: Tracked): boolean {
  return mode === 0o160000;
}

function escapePattern(name: string): string {
  return name.replace(/[\\*?[ ]/g, "\\$&").replace(/[\r\n]/g, "?");
}
