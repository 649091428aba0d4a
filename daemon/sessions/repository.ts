import { execFile } from "node:child_process";
import { readFileSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { repositoryRoot } from "../../protocol/paths.ts";

const GIT_MS = 2000;

export interface RepositoryState {
  /** The name of the repository's folder, or of the session's when there is no repository. */
  readonly repository: string;
  /** Null outside a repository, before its first commit, or without git. */
  readonly commit: string | null;
}

export async function describeRepository(root: string): Promise<RepositoryState> {
  const top = repositoryRoot(root);
  return {
    repository: basename(top ?? root),
    commit: top === undefined ? null : (plainHead(top) ?? (await askGit(top))),
  };
}

/** Starting git stalls the daemon for milliseconds, so the usual layout is read here: a branch with a file of its own. */
function plainHead(top: string): string | undefined {
  const head = smallFile(join(top, ".git/HEAD"));
  const branch = /^ref: (refs\/heads(?:\/\w[\w.-]*)+)\n$/.exec(head)?.[1];
  return /^([0-9a-f]{40}|[0-9a-f]{64})\n$/.exec(branch ? smallFile(join(top, ".git", branch)) : head)?.[1];
}

/** Empty for anything else, such as a pipe, which would never end. */
function smallFile(path: string): string {
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    return stats?.isFile() && stats.size <= 1024 ? readFileSync(path, "utf8") : "";
  } catch {
    return "";
  }
}

function askGit(top: string): Promise<string | null> {
  // The daemon may have been started from a git hook, whose GIT_DIR would point every session at one repository.
  const options = { cwd: top, timeout: GIT_MS, env: { PATH: process.env.PATH, HOME: process.env.HOME } };
  return new Promise((resolve) => {
    execFile("git", ["rev-parse", "--verify", "--quiet", "HEAD"], options, (error, output) =>
      resolve(error ? null : output.trim()),
    );
  });
}
