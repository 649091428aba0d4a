import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { repositoryRoot, resolveLinks } from "../../protocol/paths.ts";

/** What names the project that a folder belongs to: the git folder that a repository shares with its worktrees. */
export function projectOf(root: string): string {
  const top = repositoryRoot(root);
  if (top === undefined) return root;
  const linked = /^gitdir: (.+)$/m.exec(textOf(join(top, ".git")))?.[1];
  const own = resolve(top, linked?.trim() ?? ".git");
  return resolveLinks(resolve(own, textOf(join(own, "commondir")).trim()));
}

function textOf(path: string): string {
  try {
    return readFileSync(path, "utf8");
  } catch {
    return "";
  }
}
