import { basename, join } from "node:path";
import { textAt } from "../../system/files/text.ts";
import { Git } from "../../system/git/git.ts";
import { repositoryRoot } from "../../system/paths.ts";

const GIT_MS = 2000;
const MAX_REF_BYTES = 1024;

export interface RepositoryState {
  /** This is the name of the repository's folder, or of the session's when there is no repository. */
  readonly repository: string;
  /** This is null outside a repository, before its first commit, or without git. */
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
  const read = (name: string): string => textAt(join(top, ".git", name), MAX_REF_BYTES);
  const head = read("HEAD");
  const branch = /^ref: (refs\/heads(?:\/\w[\w.-]*)+)\n$/.exec(head)?.[1];
  return /^([0-9a-f]{40}|[0-9a-f]{64})\n$/.exec(branch ? read(branch) : head)?.[1];
}

async function askGit(top: string): Promise<string | null> {
  const git = new Git(top, process.env, AbortSignal.timeout(GIT_MS));
  const [commit] = await git.lines(["rev-parse", "--verify", "--quiet", "HEAD"]).catch(() => []);
  return commit ?? null;
}
