import { readdirSync, statSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { prefixesOf, repositoriesAbove } from "../../protocol/policy/excluded-path.ts";
import type { Exclusions } from "../../protocol/policy/exclusions.ts";
import { attempt, errorCode } from "../../system/errors.ts";
import { isSettled } from "../../system/files/settled.ts";
import { pacer } from "../../system/pace.ts";
import { isInside } from "../../system/paths.ts";
import { SandboxError } from "../../system/sandbox/plan.ts";
import type { SandboxSpec } from "./spec.ts";

const MOST_FOLDERS = 200_000;
const PER_PAUSE = 64;
/** A folder of this size is read sooner than Node's threads can be asked to read it. */
const SMALL_FOLDER_BYTES = 4096;
const NEARBY = { depth: 3, folders: 1000, excluded: 100 };

interface FolderListing {
  readonly ino: number;
  readonly ctimeMs: number;
  /** The rules applied from these repositories. */
  readonly within: string;
  readonly repository: boolean;
  readonly folders: readonly string[];
  readonly excluded: readonly string[];
}

/** This cache holds what earlier walks found, so that an unchanged folder costs one `stat`. */
export type Listings = WeakMap<Exclusions, Map<string, FolderListing>>;

interface WalkOptions {
  readonly listings: Listings;
  /** The walk does not enter these folders. */
  readonly skipped: readonly string[];
  readonly signal: AbortSignal;
}

interface Folder {
  readonly path: string;
  readonly repositories: readonly string[];
}

/** A visitor gets no listing for a folder that cannot be searched. It returns false to end the search. */
type Visitor = (path: string, listing: FolderListing | undefined) => boolean;

/** A walk finds the excluded files and the repositories that exist as a sandbox starts. It follows no links. */
export class Walk {
  readonly excluded: string[] = [];
  readonly repositories: string[] = [];
  readonly #spec: SandboxSpec;
  readonly #pace: () => Promise<void>;
  readonly #skipped: ReadonlySet<string>;
  readonly #known: Map<string, FolderListing>;
  readonly #seen = new Set<string>();

  constructor(spec: SandboxSpec, { listings, skipped, signal }: WalkOptions) {
    this.#spec = spec;
    this.#pace = pacer(signal);
    this.#skipped = new Set(["/proc", "/sys", "/dev", ...skipped]);
    const known = listings.get(spec.exclusions);
    this.#known = known && known.size < MOST_FOLDERS ? known : new Map();
    listings.set(spec.exclusions, this.#known);
  }

  /** `searchAll` searches every folder below `top`, and throws if it cannot. */
  async searchAll(top: string): Promise<void> {
    await this.#visit(top, Number.POSITIVE_INFINITY, (path, listing) => {
      if (!listing && isInside(path, this.#spec.root)) {
        const message = `The sandbox cannot search ${path}: make it readable, and rename what is not UTF-8 in it.`;
        throw new SandboxError(message);
      }
      // A folder that cannot be listed may hold anything, and a command could make it readable again.
      for (const each of listing?.excluded ?? [path]) this.excluded.push(each);
      if (listing?.repository) this.repositories.push(path);
      if (this.#seen.size <= MOST_FOLDERS) return true;
      throw new SandboxError(
        `The sandbox cannot search the more than ${MOST_FOLDERS} folders of ${top} for what it must protect. ` +
          "Open the session in a smaller project.",
      );
    });
  }

  /** `searchNearby` searches only the first levels of a folder outside the project. */
  async searchNearby(top: string): Promise<void> {
    const [folders, excluded] = [this.#seen.size + NEARBY.folders, this.excluded.length + NEARBY.excluded];
    await this.#visit(top, NEARBY.depth, (_, listing) => {
      this.excluded.push(...(listing?.excluded.slice(0, excluded - this.excluded.length) ?? []));
      return this.#seen.size <= folders && this.excluded.length < excluded;
    });
  }

  async #visit(top: string, depth: number, visit: Visitor): Promise<void> {
    let level: Folder[] = [{ path: top, repositories: repositoriesAbove(top) }];
    for (let down = 0; down < depth && level.length > 0; down++) {
      const next: Folder[] = [];
      for (const folder of level) {
        if (this.#seen.has(folder.path) || this.#skipped.has(folder.path)) continue;
        if (this.#seen.add(folder.path).size % PER_PAUSE === 0) await this.#pace();
        const listing = this.#unchanged(folder) ?? (await this.#list(folder).catch(emptyIfGone));
        const repositories = listing?.repository ? [folder.path, ...folder.repositories] : folder.repositories;
        for (const path of listing?.folders ?? []) next.push({ path, repositories });
        if (!visit(folder.path, listing)) return;
      }
      level = next;
    }
  }

  /** A synchronous `stat` costs a tenth of one that goes through Node's threads. */
  #unchanged({ path, repositories }: Folder): FolderListing | undefined {
    const known = this.#known.get(path);
    const now = known && attempt(() => statSync(path));
    return now && now.ino === known.ino && now.ctimeMs === known.ctimeMs && known.within === repositories.join("\0")
      ? known
      : undefined;
  }

  async #list({ path, repositories }: Folder): Promise<FolderListing | undefined> {
    const { ino, ctimeMs, size } = statSync(path);
    const settled = isSettled(ctimeMs);
    const entries = await (size <= SMALL_FOLDER_BYTES ? readdirSync : readdir)(path, { withFileTypes: true });
    const repository = entries.some(({ name }) => name === ".git");
    const prefixes = this.#prefixes(path, repository ? [path, ...repositories] : repositories);
    const { exclusions } = this.#spec;
    const listing = {
      ino,
      ctimeMs,
      within: repositories.join("\0"),
      repository,
      folders: [] as string[],
      excluded: [] as string[],
    };
    for (const [index, entry] of entries.entries()) {
      if (index % PER_PAUSE === PER_PAUSE - 1) await this.#pace();
      if (entry.name === ".git") continue;
      const names = entry.isSymbolicLink()
        ? [entry.name, `${entry.name}/`]
        : [entry.name + (entry.isDirectory() ? "/" : "")];
      const excluded = prefixes.some((prefix) => names.some((name) => exclusions.ruleFor(prefix + name) !== undefined));
      if (!excluded && !entry.isDirectory()) continue;
      // A name that is not UTF-8 cannot be named again, so its folder is hidden instead.
      if (entry.name.includes("\ufffd") && !exclusions.none) return undefined;
      (excluded ? listing.excluded : listing.folders).push(join(path, entry.name));
    }
    if (settled) this.#known.set(path, listing);
    return listing;
  }

  /** `#prefixes` returns the folder's path from each base where rules apply, as `findExclusion` chooses them. */
  #prefixes(path: string, repositories: readonly string[]): string[] {
    const { root, home, exclusions } = this.#spec;
    return prefixesOf({ root, cwd: root, home }, path, repositories, exclusions.rooted);
  }
}

function emptyIfGone(error: unknown): FolderListing | undefined {
  // A cancellation is no fault of the folder's.
  if (!(error instanceof Error && "syscall" in error)) throw error;
  const gone = errorCode(error) === "ENOENT" || errorCode(error) === "ENOTDIR";
  return gone ? { ino: 0, ctimeMs: 0, within: "", repository: false, folders: [], excluded: [] } : undefined;
}
