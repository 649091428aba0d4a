import { hash } from "node:crypto";
import type { CopyIndexStatus } from "../../../protocol/methods/status.ts";
import type { CompiledPolicy } from "../../../protocol/policy/compiled.ts";
import { attempt } from "../../../system/errors.ts";
import { memoize } from "../../../system/memoize.ts";
import { repositoryRoot, resolveLinks } from "../../../system/paths.ts";
import type { Environment } from "../../../system/programs.ts";
import type { Session } from "../../conversation/session.ts";
import type { DocumentScope } from "../documents.ts";
import { ProjectIndex } from "./project.ts";
import { projectTop } from "./top.ts";
import { Watches } from "./watches.ts";

/** Past this many projects, those that were not used in the last minute are forgotten, the oldest first. */
const MAX_PROJECTS = 6;
const MAX_BUSY_PROJECTS = 32;
const IN_USE_MS = 60_000;
const MAX_PLACES = 1024;

export interface CopiesDependencies {
  readonly key: Buffer;
  readonly home: string;
  /** These are the approved roots. */
  readonly roots: readonly string[];
  /** These are Garrison's own folders, which are never indexed. */
  readonly skipped: readonly string[];
  readonly env: Environment;
}

/** This is where a folder lies. */
interface Place {
  readonly top: string;
  readonly inRepository: boolean;
}

/** This class holds an index of excluded text for each project in use. All sessions in a project share it. */
export class Copies {
  readonly key: Buffer;
  readonly #deps: CopiesDependencies;
  readonly #watches = new Watches();
  readonly #projects = new Map<string, ProjectIndex>();
  readonly #places = new Map<string, Place>();
  readonly #ruleSets = new WeakMap<CompiledPolicy, string>();
  readonly #ruleSetsUnder = memoize((_whole: CompiledPolicy) => new Set<string>());
  /** One piece of work asks for its index several times in a row. */
  #lastUsed: (Required<Pick<DocumentScope, "session" | "policy" | "folder">> & { project: ProjectIndex }) | undefined;

  constructor(deps: CopiesDependencies) {
    this.#deps = deps;
    this.key = deps.key;
  }

  /** Returns the index of the scope's project, which may not be built yet, or nothing if the policy needs none. */
  indexFor({ session, policy, folder = session.root }: DocumentScope): ProjectIndex | undefined {
    if (!policy || policy.exclusions.none || policy.parsed.content.copies === "allow") return undefined;
    const last = this.#lastUsed;
    if (last?.session === session && last.policy === policy && last.folder === folder) return last.project;
    const project = this.#indexOf(session, policy, folder);
    this.#lastUsed = { session, policy, folder, project };
    return project;
  }

  #indexOf(session: Session, policy: CompiledPolicy, folder: string): ProjectIndex {
    const { top, inRepository } = this.#placeOf(folder);
    // A session below the top shares the project's index, unless some pattern excludes more from its own root.
    const tied = inRepository ? policy.exclusions.anchored : policy.exclusions.rooted;
    const root = tied && folder === session.root ? folder : top;
    const name = `${this.#ruleSetOf(policy)}\0${top}\0${root}`;
    const known = this.#projects.get(name);
    if (known) return known;
    this.#forgetOldest();
    const workspace = { root, cwd: root, home: this.#deps.home };
    const { exclusions } = policy;
    const project = new ProjectIndex({ ...this.#deps, top, workspace, exclusions, watches: this.#watches });
    this.#projects.set(name, project);
    return project;
  }

  /** Describes the indexes that were built under this policy's rules, with any that a repository adds. */
  status(policy: CompiledPolicy | undefined): CopyIndexStatus[] {
    if (!policy || policy.parsed.content.copies === "allow") return [];
    const sets = [this.#ruleSetOf(policy), ...this.#ruleSetsUnder(policy.whole)];
    return [...this.#projects]
      .filter(([name, { started }]) => started && sets.some((rules) => name.startsWith(`${rules}\0`)))
      .map(([, project]) => statusOf(project));
  }

  async close(): Promise<void> {
    await Promise.all([...this.#projects.values()].map((project) => project.close()));
  }

  /** A new policy with the same patterns keeps the index. */
  #ruleSetOf(policy: CompiledPolicy): string {
    const name = this.#ruleSets.get(policy) ?? hash("sha256", policy.parsed.content.exclude.join("\n"));
    this.#ruleSets.set(policy, name);
    this.#ruleSetsUnder(policy.whole).add(name);
    return name;
  }

  #placeOf(folder: string): Place {
    const known = this.#places.get(folder);
    if (known) return known;
    const roots = this.#deps.roots.map((root) => attempt(() => resolveLinks(root)) ?? root);
    const top = projectTop(folder, this.#deps.home, roots);
    const place = { top, inRepository: repositoryRoot(folder) !== undefined };
    if (this.#places.size >= MAX_PLACES) this.#places.clear();
    this.#places.set(folder, place);
    return place;
  }

  #forgetOldest(): void {
    const oldestFirst = [...this.#projects].sort(([, one], [, other]) => one.usedAt - other.usedAt);
    for (const [name, project] of oldestFirst.slice(0, 1 - MAX_PROJECTS)) {
      if (performance.now() - project.usedAt < IN_USE_MS && this.#projects.size < MAX_BUSY_PROJECTS) return;
      this.#projects.delete(name);
      void project.close();
    }
  }
}

export function statusOf({ top, table, counts, gaps }: ProjectIndex): CopyIndexStatus {
  return { project: top, ready: table !== undefined, ...counts, leftOut: gaps };
}
