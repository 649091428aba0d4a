import { basename, dirname } from "node:path";
import { gitFolders } from "../../../system/git/config.ts";
import { repositoryRoot, resolveLinks } from "../../../system/paths.ts";

/**
 * Returns the path that names the project that a folder belongs to: the main checkout, which its worktrees share, so
 * `git init` changes nothing.
 */
export function projectOf(root: string): string {
  const top = repositoryRoot(root);
  if (top === undefined) return root;
  const common = resolveLinks(gitFolders(top).commonDir);
  return basename(common) === ".git" ? dirname(common) : common;
}
