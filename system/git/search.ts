import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { attempt } from "../errors.ts";
import { isSettled } from "../files/settled.ts";
import { isInside } from "../paths.ts";
import { readGitConfig } from "./config.ts";

const MAX_CACHED = 100_000;
const NEVER_ENTERED: ReadonlySet<string> = new Set(["/proc", "/sys", "/dev"]);

interface Listing {
  readonly ino: number;
  readonly ctimeMs: number;
  readonly repository: boolean;
  readonly folders: readonly string[];
}

export interface SearchBounds {
  readonly folders: number;
  /** If this is false, only the submodules of a repository below the top are searched. */
  readonly insideRepositories: boolean;
}

/** This class finds git checkouts. It remembers what it has listed, so that an unchanged folder costs one `stat`. */
export class RepositorySearch {
  readonly #home: string;
  readonly #listings = new Map<string, Listing>();

  constructor(home: string) {
    this.#home = home;
  }

  /**
   * Visits `top` and the folders below it, level by level, and follows no links. It yields once for each folder, so that
   * its caller can pause: the folder if it is a checkout, or else nothing.
   */
  *from(top: string, { folders, insideRepositories }: SearchBounds): Generator<string | undefined> {
    const queue = new Set([top]);
    for (const path of queue) {
      const listing = this.#list(path);
      const entered = !listing?.repository || insideRepositories || path === top;
      for (const next of entered ? (listing?.folders ?? []) : this.#submodules(path)) {
        if (queue.size >= folders) break;
        queue.add(next);
      }
      yield listing?.repository ? path : undefined;
    }
  }

  #submodules(top: string): string[] {
    return readGitConfig([join(top, ".gitmodules")], this.#home)
      .flatMap(({ section, key, value }) => (section === "submodule" && key === "path" ? join(top, value) : []))
      .filter((path) => isInside(top, path));
  }

  #list(path: string): Listing | undefined {
    const stats = NEVER_ENTERED.has(path) ? undefined : attempt(() => statSync(path));
    if (!stats) return undefined;
    const { ino, ctimeMs } = stats;
    const known = this.#listings.get(path);
    if (known?.ino === ino && known.ctimeMs === ctimeMs) return known;
    const entries = attempt(() => readdirSync(path, { withFileTypes: true })) ?? [];
    // The home folder's hidden folders are programs' caches, which would use up the bound.
    const skipped = (name: string): boolean =>
      name === ".git" || name === "node_modules" || (path === this.#home && name.startsWith("."));
    const listing = {
      ino,
      ctimeMs,
      repository: entries.some(({ name }) => name === ".git"),
      folders: entries.filter((each) => each.isDirectory() && !skipped(each.name)).map(({ name }) => join(path, name)),
    };
    if (this.#listings.size >= MAX_CACHED) this.#listings.clear();
    if (isSettled(ctimeMs)) this.#listings.set(path, listing);
    return listing;
  }
}
