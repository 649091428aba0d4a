import { mkdirSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { findExclusion, repositoriesAbove } from "../../protocol/policy/excluded-path.ts";
import { userGitConfigs } from "../../system/git/config.ts";
import type { RepositorySearch } from "../../system/git/search.ts";
import { pacer } from "../../system/pace.ts";
import { hasProjectFile, isInside } from "../../system/paths.ts";
import { entryAt, foldersAbove, outermost, resolveReachable, withinAny } from "../../system/sandbox/paths.ts";
import type { Cover } from "../../system/sandbox/plan.ts";
import { SandboxError, type SandboxPlan, type View, type WatchedPath } from "../../system/sandbox/plan.ts";
import type { Scratch } from "../../system/sandbox/scratch.ts";
import { watchPath } from "../../system/sandbox/watched.ts";
import type { Covers } from "./covers.ts";
import type { MountPointLease } from "./mount-points.ts";
import { hiddenNeighbours } from "./neighbours.ts";
import { registryCovers } from "./package-managers.ts";
import type { GitAnswers } from "./repository.ts";
import { confinedGit, openRepository, type ProtectedPath, protectedGitPaths, type Repository } from "./repository.ts";
import { HiddenRootError, type SandboxSpec } from "./spec.ts";
import { planStandIns } from "./stand-ins.ts";
import { isVisible, viewFor } from "./view.ts";
import { type Listings, Walk } from "./walk.ts";

const MOST_HIDDEN = 1000;
/** A missing forbidden path whose name matches this gets a file as its mount point. Any other gets a folder. */
const FILE_NAME = /.\.\w+$|rc$|credentials$|pass$/;

/** This holds what one plan leaves for the next, so that only what has changed is looked at again. */
export interface PlanCache {
  readonly listings: Listings;
  readonly search: RepositorySearch;
  readonly gitAnswers: GitAnswers;
  readonly covers: Covers;
}

export interface PlanOptions {
  readonly bwrap: string;
  readonly scratch: Scratch;
  readonly lease: MountPointLease;
  readonly cache: PlanCache;
  readonly signal: AbortSignal;
}

export type FilePlan = Omit<SandboxPlan, "bwrap" | "command" | "cwd" | "env" | "bridge"> & {
  /** These repositories have stand-ins for tracked files. */
  readonly withStandIns: readonly string[];
};

/**
 * `planFiles` decides, afresh for each sandbox, what it may write and what it may not see. It creates what the mounts
 * need.
 */
export async function planFiles(spec: SandboxSpec, options: PlanOptions): Promise<FilePlan> {
  const { bwrap, scratch, lease, cache, signal } = options;
  const forbidden = outermost(spec.forbidden.map(resolveReachable));
  refuseHiddenRoot(spec, forbidden);
  for (const path of spec.writable) if (!withinAny(forbidden, resolveReachable(path))) createFolder(path);
  const enclosing = repositoriesAbove(join(spec.root, ".git")).map(openRepository);
  const view = viewFor(spec, scratch, enclosing);
  const walk = new Walk(spec, { listings: cache.listings, skipped: [...forbidden, scratch.folder], signal });
  await search(walk, spec, view, enclosing);
  const repositories = [...new Set([...enclosing.map(({ top }) => top), ...walk.repositories])].map(openRepository);

  const pinned: string[] = [];
  const watched = new Map<string, WatchedPath>();
  const protect = ({ path, kind }: ProtectedPath): string[] => {
    for (const step of [path, ...foldersAbove(path)]) {
      const location = join(resolveReachable(dirname(step)), basename(step));
      const unmountable = entryAt(location)?.isSymbolicLink() || (kind === "absent" && step === path);
      if (!unmountable || !withinAny(view.writable, location)) continue;
      const record = watchPath(location);
      if (record) watched.set(location, record);
      pinned.push(dirname(location));
    }
    const real = resolveReachable(path);
    const held = kind !== "absent" && withinAny(view.writable, real) ? lease.ensure(real, kind) : real;
    return held && isCoverable(view, held) ? [held] : [];
  };

  const git = confinedGit(bwrap, spec.home, cache.gitAnswers);
  const pace = pacer(signal);
  const toProtect = userGitConfigs(spec.home).map((path): ProtectedPath => ({ path, kind: "file" }));
  const readOnly = (spec.settings ?? []).flatMap(protect);
  for (const [path, record] of watched) watched.set(path, { ...record, keep: true });
  readOnly.push(...toProtect.flatMap(protect));
  for (const repository of repositories) {
    await pace();
    readOnly.push(...(await protectedGitPaths(repository, git, spec.home)).flatMap(protect));
  }
  const known = repositories.map(({ top }) => top);
  const neighbours = await hiddenNeighbours(spec, { ...cache, view, known, signal });
  const excluded = [...walk.excluded, ...neighbours]
    .map(resolveReachable)
    .filter((path) => isCoverable(view, path) && !isInside(path, spec.root));
  const secret = spec.forbidden.flatMap((path) =>
    withinAny(forbidden, dirname(path)) && withinAny(forbidden, resolveReachable(path))
      ? []
      : protect({ path, kind: FILE_NAME.test(basename(path)) ? "file" : "folder" }),
  );
  const hidden = outermost([...secret, ...excluded]);
  if (hidden.length > MOST_HIDDEN) {
    throw new SandboxError(
      `The sandbox cannot hide ${hidden.length} separate files; its limit is ${MOST_HIDDEN}. ` +
        "Make [content] exclude name their folders instead.",
    );
  }

  const covers = new Map<string, Cover>();
  for (const cover of await registryCovers(spec.home, hidden, cache.covers)) covers.set(cover.path, cover);
  const owners = new Map(hidden.map((path) => [path, repositoriesAbove(path)[0]]));
  const withStandIns: string[] = [];
  for (const repository of repositories) {
    await pace();
    const { top, commonDir } = repository;
    const own = hidden.filter((path) => owners.get(path) === top);
    const info = join(commonDir, "info");
    if (own.length === 0 || !entryAt(join(commonDir, "HEAD")) || !isVisible(view, info)) continue;
    // Worktrees share this folder. The root's own worktree comes first, and in the others git cannot read hidden files.
    if (covers.has(info) || withinAny(hidden, info) || protect({ path: info, kind: "folder" })[0] !== info) continue;
    if (hidden.some((path) => withinAny([info, join(commonDir, "config")], path))) continue;
    if (!entryAt(info)?.isDirectory() || !entryAt(join(commonDir, "config"))?.isFile()) continue;
    const made = await planStandIns(repository, own, { git, store: cache.covers });
    for (const cover of made.covers) covers.set(cover.path, cover);
    if (made.tracked) withStandIns.push(top);
  }
  return {
    view,
    readOnly: outermost(readOnly.filter((path) => withinAny(view.writable, path))),
    hidden,
    hiddenIfMade: forbidden.filter((path) => isVisible(view, path) && !entryAt(path)),
    covers: [...covers.values()],
    coversFolder: cache.covers.folder,
    pinned,
    watched: [...watched.values()],
    withStandIns,
  };
}

/** `search` searches all of the project, and the first levels of the folders near it. */
async function search(walk: Walk, spec: SandboxSpec, view: View, enclosing: readonly Repository[]): Promise<void> {
  await walk.searchAll(spec.root);
  if (spec.exclusions.none) return;
  const [project = projectWithoutGit(spec), ...outer] = enclosing.map(({ top }) => top);
  // Every enclosing repository is searched, since a command can make the root a repository. A home folder is too large
  // to search.
  for (const top of [project, ...outer]) if (!isInside(top, spec.home)) await walk.searchAll(top);
  const checkouts = enclosing.flatMap(({ commonDir }) => (basename(commonDir) === ".git" ? [dirname(commonDir)] : []));
  // No folder is visited twice, so the inner ones come first: a search from above would stop short in them.
  const nearby = [...checkouts, ...view.writable, spec.home, dirname(project)];
  for (const location of nearby.sort((one, other) => other.length - one.length)) {
    if (isVisible(view, location) && location !== "/" && !location.split("/").includes(".git"))
      await walk.searchNearby(location);
  }
}

/** Returns the nearest folder with a project's file, or else the root. Above the root, only the user's folders count. */
function projectWithoutGit({ root, home }: SandboxSpec): string {
  return [root, ...foldersAbove(root).filter((folder) => isInside(home, dirname(folder)))].find(hasProjectFile) ?? root;
}

function refuseHiddenRoot(spec: SandboxSpec, forbidden: readonly string[]): void {
  const paths = { given: spec.cwd, resolved: spec.root, folder: true };
  const exclusion = findExclusion(spec.exclusions, spec, paths);
  if (!exclusion && !withinAny(forbidden, spec.root)) return;
  throw new HiddenRootError(exclusion ?? { rule: "forbidden" });
}

function isCoverable(view: View, path: string): boolean {
  const entry = entryAt(path);
  return isVisible(view, path) && entry !== undefined && !entry.isSymbolicLink();
}

function createFolder(path: string): void {
  try {
    if (!entryAt(path) && resolveReachable(path) === path) mkdirSync(path, { recursive: true });
  } catch {
    // The command will meet the same error, and report it.
  }
}
