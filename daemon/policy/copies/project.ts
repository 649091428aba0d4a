import { hash } from "node:crypto";
import { relative } from "node:path";
import { prefixesOf, repositoriesAbove, type Workspace } from "../../../protocol/policy/excluded-path.ts";
import type { Exclusions } from "../../../protocol/policy/exclusions.ts";
import { messageOf } from "../../../system/errors.ts";
import { Git } from "../../../system/git/git.ts";
import { pacer } from "../../../system/pace.ts";
import type { Environment } from "../../../system/programs.ts";
import { firstFew } from "../../../system/text.ts";
import type { Fingerprint } from "./fingerprint.ts";
import { History } from "./history.ts";
import { MAX_BYTES, MAX_FILE_BYTES, MAX_LINES, PrintPass } from "./prints.ts";
import { HashTable, type Source } from "./table.ts";
import { MAX_FILES, MAX_FOLDERS, Tree } from "./tree.ts";
import type { Watches } from "./watches.ts";

const MAX_REPOSITORIES = 20;
/** Everything is looked at again this often, since a watch can miss a change, as on a network drive. */
const RECHECK_MS = 60_000;
const UNWATCHED_RECHECK_MS = 2000;
const MAX_NAMED = 5;
const MIB = 1024 * 1024;

export interface ProjectSetting {
  readonly top: string;
  readonly workspace: Workspace;
  readonly exclusions: Exclusions;
  readonly key: Buffer;
  readonly env: Environment;
  readonly skipped: readonly string[];
  readonly watches: Watches;
}

/** This class keeps the hashes of one project's excluded text current. It does so when asked, never on its own. */
export class ProjectIndex {
  readonly top: string;
  /** This is absent until the first index is ready. It is replaced only when the excluded text changes. */
  table: HashTable | undefined;
  /** Each of these is a clause that says what the index leaves out. */
  gaps: readonly string[] = [];
  counts = { files: 0, versions: 0 };
  usedAt: number = performance.now();
  readonly #setting: ProjectSetting;
  readonly #tree: Tree;
  readonly #histories = new Map<string, History>();
  readonly #closing = new AbortController();
  #prints: ReadonlyMap<string, Fingerprint> = new Map();
  #contents = "";
  #changed = true;
  #recheckAt = 0;
  /** This is the latest update that was asked for, until it ends. */
  #pending: Promise<void> | undefined;
  #queued = false;
  /** This is the latest update that takes in a reported change, until it ends. Others only look again. */
  #catchingUp: Promise<void> | undefined;

  constructor(setting: ProjectSetting) {
    this.top = setting.top;
    this.#setting = setting;
    this.#tree = new Tree({
      ...setting,
      home: setting.workspace.home,
      ruleFor: (path, repositories) => this.ruleFor(path, repositories),
      onChange: () => this.#noteChange(),
    });
  }

  get folders(): string[] {
    return this.#tree.folders;
  }

  /** This is false until some work has needed the index. */
  get started(): boolean {
    return this.table !== undefined || this.#pending !== undefined;
  }

  /** Returns what to wait for until the index holds every change that was reported, or nothing if it does. */
  update(): Promise<void> | undefined {
    this.usedAt = performance.now();
    if (this.#queued && this.#changed) this.#catchingUp = this.#pending;
    if (this.#queued || (!this.#changed && this.usedAt < this.#recheckAt)) return this.#pending;
    this.#queued = true;
    const pending = (this.#pending ?? Promise.resolve())
      .catch(() => {})
      .then(() => this.#refresh())
      .finally(() => {
        if (this.#pending === pending) this.#pending = undefined;
        if (this.#catchingUp === pending) this.#catchingUp = undefined;
      });
    pending.catch(() => this.#noteChange());
    this.#pending = pending;
    if (this.#changed) this.#catchingUp = pending;
    return pending;
  }

  /** Updates as `update` does, but returns something to wait for only if a change was reported. */
  catchUp(): Promise<void> | undefined {
    void this.update();
    return this.#catchingUp;
  }

  ruleFor(path: string, repositories: readonly string[]): string | undefined {
    const { exclusions, workspace } = this.#setting;
    if (!exclusions.mayMatch(path)) return undefined;
    for (const prefix of prefixesOf(workspace, path, repositories, exclusions.rooted)) {
      const rule = exclusions.ruleFor(prefix.slice(0, -1));
      if (rule !== undefined) return rule;
    }
    return undefined;
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await this.#pending?.catch(() => {});
    this.#tree.close();
    for (const history of this.#histories.values()) history.close();
  }

  #noteChange(): void {
    this.#changed = true;
  }

  async #refresh(): Promise<void> {
    const { signal } = this.#closing;
    signal.throwIfAborted();
    const pace = pacer(signal);
    const all = performance.now() >= this.#recheckAt;
    [this.#queued, this.#changed] = [false, false];
    if (all) this.#recheckAt = Number.POSITIVE_INFINITY;
    try {
      await this.#tree.update(all, pace);
      await this.#updateHistories(all, pace);
      await this.#rebuild(pace);
    } finally {
      const unwatched = this.#tree.unwatched || [...this.#histories.values()].some((each) => each.unwatched);
      const next = performance.now() + (unwatched ? UNWATCHED_RECHECK_MS : RECHECK_MS);
      this.#recheckAt = Math.min(this.#recheckAt, next);
    }
  }

  async #updateHistories(all: boolean, pace: () => Promise<void>): Promise<void> {
    const { env, watches } = this.#setting;
    const tops = this.#tree.repositories.slice(0, MAX_REPOSITORIES);
    for (const [top, history] of this.#histories) {
      if (tops.includes(top)) continue;
      history.close();
      this.#histories.delete(top);
    }
    for (const top of tops) {
      const repositories = repositoriesAbove(`${top}/.git`);
      const history =
        this.#histories.get(top) ??
        new History({
          top,
          watches,
          git: new Git(top, env, this.#closing.signal),
          ruleFor: (path) => this.ruleFor(path, repositories),
          onChange: () => this.#noteChange(),
        });
      this.#histories.set(top, history);
      await history.update(all, pace);
    }
  }

  /** Present text comes before history, and small files first, so that they are inside the bound. */
  async #rebuild(pace: () => Promise<void>): Promise<void> {
    const pass = new PrintPass(this.#prints, this.#setting.key, pace);
    const sources: Source[] = [];
    const templates: Fingerprint[] = [];
    const gaps: string[] = [];
    for (const file of this.#tree.files.sort(smallFirst)) {
      const print = await pass.ofFile(file);
      if (print && file.rule === undefined) templates.push(print);
      else if (print && file.rule !== undefined) sources.push({ path: file.path, rule: file.rule, print });
    }
    const files = sources.length;
    for (const [top, history] of this.#histories) {
      const versions = history.versions.toSorted(smallFirst);
      const failure = await pass.ofVersions(history.git, versions).catch(messageOf);
      const problem = failure ? `it cannot be read, because ${failure}` : history.problem;
      if (problem) gaps.push(`part of the history of ${JSON.stringify(relative(this.top, top) || ".")}: ${problem}`);
      for (const { id, path, rule } of versions) {
        const print = pass.prints.get(id);
        if (print) sources.push({ path, rule, print });
      }
    }
    this.#closing.signal.throwIfAborted();
    const contents = hash("sha256", [...pass.prints.keys()].join("\0"));
    if (contents !== this.#contents) this.table = await HashTable.build(sources, templates, pace);
    [this.#prints, this.#contents] = [pass.prints, contents];
    this.counts = { files, versions: sources.length - files };
    this.gaps = [...this.#boundsPassed(pass.leftOut), ...gaps];
  }

  #boundsPassed(leftOut: PrintPass["leftOut"]): string[] {
    const large = this.#names(leftOut.filter(({ size }) => size > MAX_FILE_BYTES));
    const late = this.#names(leftOut.filter(({ size }) => size <= MAX_FILE_BYTES));
    return [
      this.#tree.truncated && `what lies past the first ${MAX_FOLDERS} folders or ${MAX_FILES} excluded files`,
      this.#tree.repositories.length > MAX_REPOSITORIES && `the history of all but ${MAX_REPOSITORIES} repositories`,
      large !== "" && `${large}, past the bound of ${MAX_FILE_BYTES / MIB} MiB for one file`,
      late !== "" && `${late}, past the bound of ${MAX_LINES} lines and ${MAX_BYTES / MIB} MiB in all`,
    ].filter((gap) => gap !== false);
  }

  /** Names each path once. Present text comes first, so a version is named only if its file is in the index. */
  #names(leftOut: PrintPass["leftOut"]): string {
    const names = new Map<string, string>();
    for (const each of leftOut) {
      const name = JSON.stringify(relative(this.top, each.path));
      if (!names.has(name)) names.set(name, "id" in each ? `some history of ${name}` : name);
    }
    return firstFew([...names.values()], MAX_NAMED);
  }
}

function smallFirst(one: { size: number; path: string }, other: { size: number; path: string }): number {
  return one.size - other.size || Number(one.path > other.path) - Number(one.path < other.path);
}
