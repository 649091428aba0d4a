import { dirname } from "node:path";
import type { CompiledPolicy } from "../../protocol/policy/compiled.ts";
import { findExclusion } from "../../protocol/policy/excluded-path.ts";
import type { Exclusions } from "../../protocol/policy/exclusions.ts";
import { type NeighbourScope, neighboursOf } from "../../protocol/policy/scopes/neighbours.ts";
import { redact } from "../../protocol/secrets/redact.ts";
import { findSecrets } from "../../protocol/secrets/scan.ts";
import { isInside } from "../../system/paths.ts";
import type { Session } from "../conversation/session.ts";
import { type LocatedPath, locate, locateAttachment, type ParsedUri, readUri } from "./locate.ts";

export const OUTSIDE_ROOT = "session root";
const MAX_CACHED = 256;
const CACHE_MS = 5000;

/** This is why a file may not reach a model. */
export interface Withheld {
  readonly rule: string;
  readonly reason: string;
}

interface CachedVerdict {
  readonly session: Session;
  readonly exclusions: Exclusions;
  readonly resolved: string;
  readonly until: number;
  readonly withheld: Withheld | undefined;
}

const OUTSIDE: Withheld = {
  rule: OUTSIDE_ROOT,
  reason: "The document lies outside the session's root; open a session for that file's own repository.",
};

const UNKNOWN: Withheld = {
  rule: "exclude",
  reason: "The policy excludes some files, and this could be any of them; send the file's file: URI as uri.",
};

const UNRESOLVED: Withheld = {
  rule: "exclude",
  reason:
    "The document's path cannot be followed, so it could be an excluded file; check it for a loop of links, or a folder that cannot be read.",
};

/** This is a session, with the policy under which its files are judged. */
export interface DocumentScope extends NeighbourScope {
  readonly session: Session;
  readonly policy: CompiledPolicy | undefined;
  /** This folder decides whose excluded text is recognised. It is the session's root, unless it is given. */
  readonly folder?: string | undefined;
}

/** Says whether a file that a client names by URI may reach a model. */
export class Documents {
  readonly #home: string;
  /** Links are resolved for every request. Only the walk for repositories and the matching are remembered. */
  readonly #cached = new Map<string, CachedVerdict>();

  /** This holds the document that each session named last, since it is named again at every keystroke. */
  readonly #lastNamed = new WeakMap<Session, { readonly uri: string; readonly named: ParsedUri | undefined }>();

  constructor(home: string) {
    this.#home = home;
  }

  /** Judges the document of a completion, which must also lie inside the session's root. */
  judgeDocument(scope: DocumentScope, uri: string | undefined): Withheld | undefined {
    const { session } = scope;
    const named = uri === undefined ? undefined : this.#read(session, uri);
    const locations = named && locate(named);
    if (!locations) return unlessNoExclusions(scope, named ? UNRESOLVED : UNKNOWN);
    const inside = named.scheme === "untitled:" || locations.every(({ resolved }) => isInside(session.root, resolved));
    if (inside) return this.#anyExcluded(scope, locations);
    return named.scheme === "file:" ? OUTSIDE : unlessNoExclusions(scope, UNKNOWN);
  }

  /** Returns what the content gate would refuse a document's completions for, before any text is known. */
  preview(session: Session, uri: string): Withheld | undefined {
    const policy = policyForDocument(session, uri);
    const withheld = policy && this.judgeDocument({ session, policy }, uri);
    return withheld === OUTSIDE || policy?.parsed.content.mode === "enforce" ? withheld : undefined;
  }

  /** Judges a file that the user attached on purpose, which may lie anywhere. */
  judgeAttachment(scope: DocumentScope, uri: string): Withheld | undefined {
    const found = locateAttachment(scope.session.cwd, uri);
    return found ? this.#anyExcluded(scope, found) : unlessNoExclusions(scope, UNKNOWN);
  }

  /** Judges a file by the rules of its own repository, where that is not one of the session's. */
  judgeRepository(scope: DocumentScope, uri: string): Withheld | undefined {
    const neighbours = neighboursOf(scope);
    if (!neighbours) return undefined;
    for (const located of locateAttachment(scope.session.cwd, uri) ?? []) {
      const rules = neighbours(located.resolved);
      if (!rules) continue;
      const about = `The file is in the repository "${rules.id}"`;
      if (rules.closed)
        return { rule: rules.id, reason: `${about}, which does not approve this endpoint; open a session there.` };
      const found =
        rules.exclusions && findExclusion(rules.exclusions, { ...scope.session, home: this.#home }, located);
      if (found)
        return { rule: found.rule, reason: `${about}, where the rule ${JSON.stringify(found.rule)} excludes it.` };
    }
    return undefined;
  }

  /** A session at the home folder is in no project, so this returns the folder of its document. */
  folderBelowHome(session: Session, uri: string | undefined): string | undefined {
    const named = uri === undefined || !isInside(session.root, this.#home) ? undefined : readUri(session.cwd, uri);
    const path = named?.scheme === "file:" ? locate(named)?.[0]?.resolved : undefined;
    return path !== undefined && isInside(session.root, path) ? dirname(path) : undefined;
  }

  #read(session: Session, uri: string): ParsedUri | undefined {
    const last = this.#lastNamed.get(session);
    if (last?.uri === uri) return last.named;
    const named = readUri(session.cwd, uri);
    this.#lastNamed.set(session, { uri, named });
    return named;
  }

  #anyExcluded(scope: DocumentScope, locations: readonly LocatedPath[]): Withheld | undefined {
    for (const located of locations) {
      const withheld = this.#excluded(scope, located);
      if (withheld) return withheld;
    }
    return undefined;
  }

  #excluded({ session, policy }: DocumentScope, located: LocatedPath): Withheld | undefined {
    const exclusions = policy?.exclusions;
    if (!exclusions || exclusions.none) return undefined;
    const { given, resolved } = located;
    const known = this.#cached.get(given);
    const now = performance.now();
    if (
      known?.session === session &&
      known.exclusions === exclusions &&
      known.resolved === resolved &&
      now < known.until
    )
      return known.withheld;

    const found = findExclusion(exclusions, { ...session, home: this.#home }, located);
    const withheld = found && {
      rule: found.rule,
      reason: `The file ${JSON.stringify(blankSecrets(policy, found.path).slice(-200))} is excluded by the policy's rule ${JSON.stringify(found.rule)}; \`garrison policy show\` lists the rules.`,
    };
    if (this.#cached.size >= MAX_CACHED) this.#cached.clear();
    this.#cached.set(given, { session, exclusions, resolved, until: now + CACHE_MS, withheld });
    return withheld;
  }
}

/** Returns a session's policy, once it knows of the repositories that hold a document. */
export function policyForDocument(session: Session, uri: string | undefined): CompiledPolicy | undefined {
  const { policy, project } = session.policySnapshot();
  if (uri === undefined || !project || !policy?.parsed.repositories.length) return policy;
  const named = readUri(session.cwd, uri);
  const changed = ((named && locate(named)) ?? []).filter(({ resolved }) => project.include(resolved));
  return changed.length > 0 ? session.policySnapshot().policy : policy;
}

/** A file that cannot be identified could be any file, which matters only if some are excluded. */
function unlessNoExclusions({ policy }: DocumentScope, withheld: Withheld): Withheld | undefined {
  return policy?.exclusions.none ? undefined : withheld;
}

/** Takes the secrets out of a text that names files and will be sealed, by the policy's own patterns too. */
export function blankSecrets(policy: CompiledPolicy | undefined, text: string): string {
  return redact(text, { find: policy?.findSecrets ?? findSecrets, placeholderFor: () => "[REDACTED]" }).text;
}
