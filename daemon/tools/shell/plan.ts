import { mkdirSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { isInside } from "../../../protocol/paths.ts";
import { findExclusion, repositoriesAbove } from "../../../protocol/policy/excluded-path.ts";
import { type ToolContext, ToolFailure } from "../../conversation/tool.ts";
import { entryAt, foldersAbove, outermost, reachable, withinAny } from "./entries.ts";
import type { Lease } from "./placeholders.ts";
import type { Job } from "./process.ts";
import { confinedGit, type Guarded, guardedBy, openRepository, type Repository } from "./repository.ts";
import { disguise } from "./stand-ins.ts";
import { isVisible, type View, viewFor } from "./view.ts";
import { Walk } from "./walk.ts";

const MOST_HIDDEN = 1000;
/** Only decides what stands in for a forbidden path that is missing. */
const FILE_NAME = /.\.\w+$|rc$|credentials$|pass$/;

export interface Plan {
  readonly view: View;
  readonly readOnly: readonly string[];
  readonly hidden: readonly string[];
  /** What is mounted over a path, for git's sake. */
  readonly covers: ReadonlyMap<string, string>;
  /** Folders that only must not move. */
  readonly fixed: readonly string[];
  /** The repositories that have stand-ins for tracked files. */
  readonly disguised: readonly string[];
}

export interface Means {
  readonly bwrap: string;
  readonly stage: string;
  readonly lease: Lease;
}

/** Decides, afresh for each command, what it may write and what it may not see. */
export async function planSandbox(job: Job, { bwrap, stage, lease }: Means): Promise<Plan> {
  const { session, bounds, signal } = job.context;
  const forbidden = outermost(bounds.forbidden.map(reachable));
  refuseHiddenRoot(job.context, forbidden);
  for (const path of bounds.sandbox.writable) if (!withinAny(forbidden, reachable(path))) createFolder(path);
  const enclosing = repositoriesAbove(join(session.root, ".git")).map(openRepository);
  const view = viewFor(job, enclosing);
  const walk = await search(job, view, enclosing, forbidden);
  const repositories = [...new Set([...enclosing.map(({ top }) => top), ...walk.repositories])].map(openRepository);

  const fixed: string[] = [];
  const hold = ({ path, kind }: Guarded): string[] => {
    for (const step of [path, ...foldersAbove(path)]) {
      const place = join(reachable(dirname(step)), basename(step));
      const watched = entryAt(place)?.isSymbolicLink() || (kind === "absent" && step === path);
      if (!watched || !withinAny(view.writable, place)) continue;
      lease.watch(place);
      fixed.push(dirname(place));
    }
    const real = reachable(path);
    const held = kind !== "absent" && withinAny(view.writable, real) ? lease.ensure(real, kind) : real;
    return held && isCoverable(view, held) ? [held] : [];
  };

  const git = confinedGit(bwrap, bounds.home);
  const guarded: Guarded[] = [
    { path: join(bounds.home, ".gitconfig"), kind: "file" },
    { path: join(bounds.home, ".config/git/config"), kind: "file" },
    { path: "/etc/gitconfig", kind: "file" },
  ];
  for (const repository of repositories) {
    signal.throwIfAborted();
    guarded.push(...(await guardedBy(repository, git, bounds.home)));
  }
  const readOnly = guarded.flatMap(hold).filter((path) => withinAny(view.writable, path));
  const excluded = walk.excluded
    .map(reachable)
    .filter((path) => isCoverable(view, path) && !isInside(path, session.root));
  const secret = bounds.forbidden.flatMap((path) =>
    withinAny(forbidden, dirname(path)) && withinAny(forbidden, reachable(path))
      ? []
      : hold({ path, kind: FILE_NAME.test(basename(path)) ? "file" : "folder" }),
  );
  const hidden = outermost([...secret, ...excluded]);
  if (hidden.length > MOST_HIDDEN) {
    throw new ToolFailure(
      `The sandbox cannot hide ${hidden.length} separate files; its limit is ${MOST_HIDDEN}. ` +
        "Make [content] exclude name their folders instead.",
      { rule: "sandbox" },
    );
  }

  const covers = new Map<string, string>();
  const disguised: string[] = [];
  for (const [index, repository] of repositories.entries()) {
    const { top, commonDir } = repository;
    const own = hidden.filter((path) => repositoriesAbove(path)[0] === top);
    const info = join(commonDir, "info");
    if (own.length === 0 || !entryAt(join(commonDir, "HEAD")) || !isVisible(view, info)) continue;
    // Worktrees share this folder. The session's own comes first, and in the others git cannot read hidden files.
    if (covers.has(info) || withinAny(hidden, info) || hold({ path: info, kind: "folder" })[0] !== info) continue;
    if (hidden.some((path) => withinAny([info, join(commonDir, "config")], path))) continue;
    if (!entryAt(info)?.isDirectory() || !entryAt(join(commonDir, "config"))?.isFile()) continue;
    const made = await disguise(repository, own, { git, folder: join(stage, String(index)) });
    for (const [path, source] of made.covers) covers.set(path, source);
    if (made.tracked) disguised.push(top);
  }
  return { view, readOnly: outermost(readOnly), hidden, covers, fixed, disguised };
}

async function search(job: Job, view: View, enclosing: readonly Repository[], forbidden: string[]): Promise<Walk> {
  const { session, bounds } = job.context;
  const walk = new Walk(job.context, job.scratch.listings, [...forbidden, job.scratch.folder]);
  await walk.whole(session.root);
  if (bounds.exclusions.none) return walk;
  const project = enclosing[0]?.top ?? session.root;
  // All of them, since a command can make the session's own folder a repository. A home folder is too large.
  for (const { top } of enclosing) if (!isInside(top, bounds.home)) await walk.whole(top);
  const checkouts = enclosing.flatMap(({ commonDir }) => (basename(commonDir) === ".git" ? [dirname(commonDir)] : []));
  for (const place of [...checkouts, ...view.writable, bounds.home, dirname(project)]) {
    if (isVisible(view, place) && place !== "/" && !place.split("/").includes(".git")) await walk.nearby(place);
  }
  return walk;
}

function refuseHiddenRoot({ session, bounds }: ToolContext, forbidden: readonly string[]): void {
  const paths = { given: session.cwd, resolved: session.root, folder: true };
  const exclusion = findExclusion(bounds.exclusions, { ...session, home: bounds.home }, paths);
  if (!exclusion && !withinAny(forbidden, session.root)) return;
  const message = "No command runs here, because the session's folder is itself excluded. Open a session elsewhere.";
  throw new ToolFailure(message, exclusion ?? { rule: "forbidden" });
}

function isCoverable(view: View, path: string): boolean {
  const entry = entryAt(path);
  return isVisible(view, path) && entry !== undefined && !entry.isSymbolicLink();
}

function createFolder(path: string): void {
  try {
    if (!entryAt(path) && reachable(path) === path) mkdirSync(path, { recursive: true });
  } catch {
    // The command will meet the same error, and report it.
  }
}
