import { type Dirent, readdirSync, realpathSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { repositoriesAbove } from "../../../protocol/policy/excluded-path.ts";
import { attempt } from "../../../system/errors.ts";
import { isSettled } from "../../../system/files/settled.ts";
import { isInside } from "../../../system/paths.ts";
import { isGeneratedFile, isGeneratedFolder, isTemplate } from "./ordinary.ts";
import type { Watches } from "./watches.ts";

export const MAX_FOLDERS = 20_000;
export const MAX_FILES = 50_000;

export interface TreeSetting {
  readonly top: string;
  readonly home: string;
  /** These folders are not entered. */
  readonly skipped: readonly string[];
  readonly watches: Watches;
  /** Returns the rule that excludes a file, which lies in these repositories. */
  readonly ruleFor: (path: string, repositories: readonly string[]) => string | undefined;
  readonly onChange: () => void;
}

/** This is an excluded file, or a permitted template, which has no rule. */
export interface TreeFile {
  readonly path: string;
  readonly rule: string | undefined;
  readonly size: number;
  /** The stamp changes when the file does. */
  readonly stamp: string;
}

interface Folder {
  readonly path: string;
  readonly unwatch: (() => void) | undefined;
  inode: number;
  /** This identifies the state in which the folder was listed. It is empty if the listing is out of date. */
  stamp: string;
  changed: boolean;
  /** These are the repositories that hold the folder's files, nearest first. */
  repositories: readonly string[];
  /** These are those of them that lie above the folder. */
  above: readonly string[];
  children: string[];
  /** This maps the name of each file that matters to its rule. */
  names: Map<string, string | undefined>;
  files: TreeFile[];
}

/** This class knows a project's excluded files. It watches the folders, so that only one that changed is read again. */
export class Tree {
  /** This is true if the project has more folders or excluded files than the tree holds. */
  truncated = false;
  /** This is true if some folder has no watch. */
  unwatched = false;
  readonly #setting: TreeSetting;
  #folders = new Map<string, Folder>();

  constructor(setting: TreeSetting) {
    this.#setting = setting;
  }

  get folders(): string[] {
    return [...this.#folders.keys()];
  }

  get files(): TreeFile[] {
    return [...this.#folders.values()].flatMap(({ files }) => files);
  }

  get repositories(): string[] {
    return [...new Set([...this.#folders.values()].flatMap(({ repositories }) => repositories[0] ?? []))];
  }

  /** Reads the folders that reported a change, nearest the top first. With `all`, it also looks at every other. */
  async update(all: boolean, pace: () => Promise<void>): Promise<void> {
    const { top } = this.#setting;
    const reached = new Map<string, Folder>();
    const queue = [{ path: top, above: repositoriesAbove(top) as readonly string[] }];
    let files = 0;
    for (const { path, above } of queue) {
      if (reached.size >= MAX_FOLDERS || files >= MAX_FILES) break;
      await pace();
      const known = this.#folders.get(path);
      const moved = known?.above !== above && known?.above.join() !== above.join();
      const folder = known && !known.changed && !all && !moved ? known : await this.#read(path, above, moved, pace);
      if (!folder) continue;
      reached.set(path, folder);
      files += folder.files.length;
      for (const child of folder.children) queue.push({ path: child, above: folder.repositories });
    }
    for (const [path, folder] of this.#folders) if (!reached.has(path)) folder.unwatch?.();
    this.#folders = reached;
    this.truncated = reached.size >= MAX_FOLDERS || files >= MAX_FILES;
    this.unwatched = [...reached.values()].some(({ unwatch }) => !unwatch);
  }

  close(): void {
    for (const { unwatch } of this.#folders.values()) unwatch?.();
    this.#folders.clear();
  }

  async #read(
    path: string,
    above: readonly string[],
    moved: boolean,
    pace: () => Promise<void>,
  ): Promise<Folder | undefined> {
    const stats = attempt(() => statSync(path));
    if (!stats) return undefined;
    const known = this.#folders.get(path);
    const folder = known?.inode === stats.ino ? known : this.#watch(path, stats.ino, known);
    folder.changed = false;
    const stamp = isSettled(stats.ctimeMs) ? String(stats.ctimeMs) : "";
    if (moved || stamp === "" || folder.stamp !== stamp) await this.#list(folder, above, pace);
    folder.stamp = stamp;
    folder.files = [];
    for (const [name, rule] of folder.names) {
      await pace();
      const file = attempt(() => statSync(join(path, name)));
      if (!file?.isFile()) continue;
      const { ino, size, ctimeMs } = file;
      folder.files.push({ path: join(path, name), rule, size, stamp: `${ino} ${size} ${ctimeMs}` });
    }
    return folder;
  }

  /** The watch begins before the folder is listed, so that no change falls between the two. */
  #watch(path: string, inode: number, replaced: Folder | undefined): Folder {
    const { watches, onChange } = this.#setting;
    replaced?.unwatch?.();
    const unwatch = watches.add(path, (event, name) => {
      if (event === "change" && name !== null && !folder.changed && !folder.names.has(name)) return;
      // A folder that is removed and made again may get its old inode, but needs a new watch.
      if (event === "rename" && name === basename(path)) folder.inode = -1;
      folder.changed = true;
      onChange();
    });
    const empty = { stamp: "", changed: true, above: [], repositories: [], children: [], names: new Map(), files: [] };
    const folder: Folder = { path, inode, unwatch, ...empty };
    this.#folders.set(path, folder);
    return folder;
  }

  async #list(folder: Folder, above: readonly string[], pace: () => Promise<void>): Promise<void> {
    const { path } = folder;
    const entries = attempt(() => readdirSync(path, { withFileTypes: true })) ?? [];
    const has = (sought: string): boolean => entries.some(({ name }) => name === sought);
    const repositories = has(".git") ? [path, ...above] : above;
    const names: Folder["names"] = new Map();
    const children: string[] = [];
    // A Python environment is known by this file, whatever its folder is called.
    for (const entry of has("pyvenv.cfg") && path !== this.#setting.top ? [] : entries) {
      await pace();
      const { name } = entry;
      if (entry.isDirectory()) {
        if (this.#enters(path, name)) children.push(join(path, name));
      } else if (names.size < MAX_FILES && !isGeneratedFile(name) && !this.#leadsInside(path, entry)) {
        const rule = this.#setting.ruleFor(join(path, name), repositories);
        if (rule !== undefined || isTemplate(name)) names.set(name, rule);
      }
    }
    Object.assign(folder, { above, repositories, children, names });
  }

  /** The home folder's hidden folders hold the state of programs, and no project. */
  #enters(parent: string, name: string): boolean {
    const { home, skipped } = this.#setting;
    if (parent === home && (name.startsWith(".") || name === "Library")) return false;
    return name !== ".git" && !isGeneratedFolder(name) && !skipped.includes(join(parent, name));
  }

  /** A link to another file of the project adds no text, and that file is judged by its own name. */
  #leadsInside(parent: string, entry: Dirent): boolean {
    const target = entry.isSymbolicLink() ? attempt(() => realpathSync.native(join(parent, entry.name))) : undefined;
    return target !== undefined && isInside(this.#setting.top, target);
  }
}
