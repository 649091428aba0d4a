import { delimiter, isAbsolute, normalize } from "node:path";
import { isInside } from "../../../protocol/paths.ts";
import { entryAt, outermost, reachable, withinAny } from "./entries.ts";
import type { Job } from "./process.ts";
import type { Repository } from "./repository.ts";

/** The file system that a command sees, before anything in it is hidden. */
export interface View {
  readonly writable: readonly string[];
  /** The private temp folder, as the command names it. */
  readonly temp: string;
  /** The same folder, outside. */
  readonly realTemp: string;
  /** The entries of the real /tmp that stay visible, because the project or a program lies in them. */
  readonly kept: readonly string[];
}

export function viewFor({ context, scratch }: Job, repositories: readonly Repository[]): View {
  const { session, bounds, env } = context;
  // A commit writes to the repository's own folders, which lie outside a worktree or a subfolder.
  const gitFolders = repositories.slice(0, 1).flatMap(({ genuine, commonDir }) => (genuine ? [commonDir] : []));
  const granted = bounds.sandbox.writable.map(grantedPlace).filter((path) => path !== undefined);
  const writable = outermost([session.root, ...gitFolders, ...granted]);
  const realTemp = scratch.temp();
  if (withinAny(writable, "/tmp")) return { writable, temp: realTemp, realTemp, kept: ["/tmp"] };

  const programs = (env.PATH ?? "").split(delimiter).filter((folder) => isAbsolute(folder));
  const needed = [...writable, ...bounds.sandbox.writable, session.cwd, bounds.home, process.execPath, ...programs]
    .concat(repositories.map(({ commonDir }) => commonDir))
    .flatMap((path) => [normalize(path), reachable(path)]);
  const tops = needed.flatMap((path) => /^\/tmp\/[^/]+/.exec(path) ?? []);
  const kept = [...new Set(tops)].filter((path) => entryAt(path) && path !== scratch.folder);
  return { writable, temp: "/tmp", realTemp, kept };

  /** A command could aim a link that lies where it may write, so such a link grants nothing. */
  function grantedPlace(path: string): string | undefined {
    const real = reachable(path);
    const others = [session.root, ...bounds.sandbox.writable.filter((other) => other !== path)];
    if (real !== path && withinAny([...others, session.cwd], path)) return undefined;
    return entryAt(path) && entryAt(real) ? real : undefined;
  }
}

export function isVisible({ kept }: View, path: string): boolean {
  if (withinAny(["/proc", "/dev"], path)) return false;
  return !isInside("/tmp", path) || withinAny(kept, path);
}
