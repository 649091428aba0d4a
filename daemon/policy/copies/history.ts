import { statSync } from "node:fs";
import { join, resolve } from "node:path";
import { attempt, messageOf } from "../../../system/errors.ts";
import type { Git } from "../../../system/git/git.ts";
import { isGeneratedInGit } from "./ordinary.ts";
import type { Watches } from "./watches.ts";

export const MAX_COMMITS = 5000;
const MAX_VERSIONS = 50_000;
/** Git touches one of these, below its folder, when it stages, commits, stashes, fetches or takes a push. */
const WATCHED = ["", "logs", "logs/refs", "refs", "refs/heads"];
const FILE_MODE = /^:?100\d{3}$/;

/** This is an excluded file as git's index, a stash or a commit holds it. */
export interface Version {
  readonly id: string;
  readonly path: string;
  readonly rule: string;
  readonly size: number;
}

export interface HistorySetting {
  readonly top: string;
  readonly git: Git;
  readonly watches: Watches;
  readonly ruleFor: (path: string) => string | undefined;
  readonly onChange: () => void;
}

type Found = Map<string, Omit<Version, "size">>;

/** This class lists the versions of a repository's excluded files. It reads each commit once. */
export class History {
  readonly git: Git;
  versions: Version[] = [];
  /** This says why some versions are not listed. */
  problem: string | undefined;
  readonly #setting: HistorySetting;
  readonly #watched = new Map<string, (() => void) | undefined>();
  #gitFolders: string[] | undefined;
  #changed = true;
  #indexStamp: string | undefined;
  #staged: Found = new Map();
  #commits = new Set<string>();
  #committed: Found = new Map();

  constructor(setting: HistorySetting) {
    this.#setting = setting;
    this.git = setting.git;
  }

  get unwatched(): boolean {
    return this.#gitFolders?.some((folder) => !this.#watched.get(folder)) ?? false;
  }

  /** Asks git again if it reported a change, or with `all`. */
  async update(all: boolean, pace: () => Promise<void>): Promise<void> {
    if (!this.#changed && !all) return;
    this.#changed = false;
    this.problem = undefined;
    try {
      await this.#watch();
      await this.#readIndex(pace);
      await this.#readCommits(pace);
    } catch (error) {
      this.problem = `it cannot be read, because ${messageOf(error)}`;
    }
    await this.#measure().catch((error: unknown) => {
      this.problem = `it cannot be read, because ${messageOf(error)}`;
    });
  }

  close(): void {
    for (const unwatch of this.#watched.values()) unwatch?.();
    this.#watched.clear();
  }

  async #watch(): Promise<void> {
    const { top, watches, onChange } = this.#setting;
    const changed = (_: string, name: string | null): void => {
      if (name?.endsWith(".lock")) return;
      this.#changed = true;
      onChange();
    };
    const add = (folder: string): unknown =>
      this.#watched.get(folder) ?? this.#watched.set(folder, watches.add(folder, changed));
    // A repository that `git init` is still making cannot be read yet, so its folder is watched first.
    add(join(top, ".git"));
    this.#gitFolders ??= (await this.git.lines(["rev-parse", "--git-dir", "--git-common-dir"])).map((folder) =>
      resolve(top, folder),
    );
    for (const folder of this.#gitFolders) for (const below of WATCHED) add(join(folder, below));
  }

  async #readIndex(pace: () => Promise<void>): Promise<void> {
    const stats = attempt(() => statSync(join(this.#gitFolders?.[0] ?? "", "index")));
    const stamp = `${stats?.ino} ${stats?.size} ${stats?.ctimeMs}`;
    if (stamp === this.#indexStamp) return;
    const staged: Found = new Map();
    for await (const records of this.git.records(["ls-files", "--stage", "-z"], "\0")) {
      for (const record of records) {
        await pace();
        const [mode = "", id = ""] = record.split(" ", 2);
        this.#note(staged, record.slice(record.indexOf("\t") + 1), mode, id);
      }
    }
    [this.#staged, this.#indexStamp] = [staged, stamp];
  }

  async #readCommits(pace: () => Promise<void>): Promise<void> {
    const newest = await this.git.lines(["rev-list", "--all", "--reflog", `--max-count=${MAX_COMMITS + 1}`]);
    if (newest.length > MAX_COMMITS) this.problem = `it has more than ${MAX_COMMITS} commits`;
    // A stash counts however old it is. Its untracked files are in one of its parents.
    const stashes = ["rev-list", "--walk-reflogs", "--parents", "--ignore-missing", "--max-count=1000", "refs/stash"];
    const old = newest.length > MAX_COMMITS ? (await this.git.lines(stashes)).flatMap((line) => line.split(" ")) : [];
    const commits = new Set([...old, ...newest]);
    const unread = [...commits].filter((commit) => !this.#commits.has(commit));
    if (unread.length === 0) return;
    const diff = ["diff-tree", "--stdin", "-r", "-m", "-z", "--root", "--no-renames", "--no-commit-id", "--no-abbrev"];
    let change: string[] | undefined;
    for await (const records of this.git.records(diff, "\0", `${unread.join("\n")}\n`)) {
      for (const record of records) {
        await pace();
        const [oldMode = "", mode = "", oldId = "", id = ""] = change ?? [];
        this.#note(this.#committed, record, mode, id);
        this.#note(this.#committed, record, oldMode, oldId);
        change = change ? undefined : record.split(" ");
      }
    }
    this.#commits = commits;
  }

  #note(found: Found, name: string, mode: string, id: string): void {
    if (!FILE_MODE.test(mode) || found.has(id) || found.size >= MAX_VERSIONS) return;
    const { top, ruleFor } = this.#setting;
    const path = `${top}/${name}`;
    const rule = ruleFor(path);
    // A folder is excluded if a file of any name in it would be.
    const isExcluded = (folder: string): boolean => ruleFor(`${top}/${folder}/-`) !== undefined;
    if (rule !== undefined && !isGeneratedInGit(name, isExcluded)) found.set(id, { id, path, rule });
  }

  async #measure(): Promise<void> {
    const found: Found = new Map([...this.#staged, ...this.#committed]);
    if (found.size >= MAX_VERSIONS) this.problem ??= `it has more than ${MAX_VERSIONS} versions of excluded files`;
    const sizes = new Map(this.versions.map(({ id, size }) => [id, size]));
    const unknown = [...found.keys()].filter((id) => !sizes.has(id));
    const check = ["cat-file", "--batch-check=%(objectname) %(objectsize)"];
    for (const line of unknown.length > 0 ? await this.git.lines(check, `${unknown.join("\n")}\n`) : []) {
      const [id = "", size] = line.split(" ");
      if (size !== "missing") sizes.set(id, Number(size));
    }
    this.versions = [...found.values()].flatMap((version) => {
      const size = sizes.get(version.id);
      return size === undefined ? [] : { ...version, size };
    });
  }
}
