import { existsSync } from "node:fs";
import { relative } from "node:path";
import { isInside } from "../paths.ts";
import type { Exclusions } from "./exclusions.ts";

/** A session's folder, as its client named it and with symlinks resolved. */
export interface Workspace {
  readonly cwd: string;
  readonly root: string;
  /** Stands in for the repository of a file that is in none. */
  readonly home: string;
}

export interface Exclusion {
  readonly rule: string;
  /** Relative to the folder from which the rule matched. */
  readonly path: string;
}

/**
 * Judges an absolute path as given and as resolved. Rules apply from the session's root and from the root of every
 * repository that holds the file, so it does not matter where the session was opened.
 */
export function findExclusion(
  exclusions: Exclusions,
  workspace: Workspace,
  paths: { readonly given: string; readonly resolved: string; readonly folder?: boolean },
): Exclusion | undefined {
  if (exclusions.none) return undefined;
  for (const path of new Set([paths.given, paths.resolved])) {
    const repositories = repositoriesAbove(path);
    const bases = [
      workspace.root,
      workspace.cwd,
      ...(repositories.length > 0 ? repositories : [workspace.home]),
    ].filter((base) => isInside(base, path));
    // A file from elsewhere is still caught by the rules that match at any depth.
    if (!isInside(workspace.root, paths.resolved) && bases.length === 0) bases.push("/");
    for (const base of new Set(bases)) {
      const rule = exclusions.ruleFor(relative(base, path) + (paths.folder ? "/" : ""));
      if (rule !== undefined) return { rule, path: relative(base, path) };
    }
  }
  return undefined;
}

/** The nearest comes first. It looks from the top, so that the folders below a missing one cost nothing. */
export function repositoriesAbove(path: string): string[] {
  const tops: string[] = [];
  for (let end = 0; end >= 0 && end < path.length - 1; end = path.indexOf("/", end + 1)) {
    const folder = path.slice(0, end) || "/";
    if (existsSync(`${folder}/.git`)) tops.unshift(folder);
    else if (!existsSync(folder)) break;
  }
  return tops;
}
