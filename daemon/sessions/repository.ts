import { execFile } from "node:child_process";
import { basename } from "node:path";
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
  return { repository: basename(top ?? root), commit: top === undefined ? null : await headCommit(top) };
}

function headCommit(top: string): Promise<string | null> {
  // The daemon may have been started from a git hook, whose GIT_DIR would point every session at one repository.
  const options = { cwd: top, timeout: GIT_MS, env: { PATH: process.env.PATH, HOME: process.env.HOME } };
  return new Promise((resolve) => {
    execFile("git", ["rev-parse", "--verify", "--quiet", "HEAD"], options, (error, output) =>
      resolve(error ? null : output.trim()),
    );
  });
}
