import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { isInside, resolveLinks } from "../../protocol/paths.ts";
import { findExclusion } from "../../protocol/policy/excluded-path.ts";
import type { Exclusions } from "../../protocol/policy/exclusions.ts";
import type { Session } from "../conversation/session.ts";
import type { Policies } from "./policies.ts";

export const OUTSIDE_ROOT = "session root";
const MAX_REMEMBERED = 256;
const REMEMBER_MS = 5000;

/** Why a file may not reach a model. */
export interface Withheld {
  readonly rule: string;
  readonly reason: string;
}

interface Remembered {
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

/** Says whether a file that a client names by URI may reach a model. */
export class Documents {
  readonly #policies: Policies;
  /** Links are resolved for every request. Only the walk for repositories and the matching are remembered. */
  readonly #remembered = new Map<string, Remembered>();

  constructor(policies: Policies) {
    this.#policies = policies;
  }

  /** For the document of a completion, which must also lie inside the session's root. */
  judgeDocument(session: Session, uri: string | undefined): Withheld | undefined {
    const place = uri === undefined ? undefined : locate(session, uri);
    if (place?.scheme === "untitled:") return this.#excluded(session, place);
    if (place && isInside(session.root, place.resolved)) return this.#excluded(session, place);
    return place?.scheme === "file:" ? OUTSIDE : this.#unknown();
  }

  /** For a file that the user attached on purpose, which may lie anywhere. */
  judgeAttachment(session: Session, uri: string): Withheld | undefined {
    const place = locate(session, uri);
    return place ? this.#excluded(session, place) : this.#unknown();
  }

  #unknown(): Withheld | undefined {
    return this.#policies.standing.inForce?.exclusions.none ? undefined : UNKNOWN;
  }

  #excluded(session: Session, place: Place): Withheld | undefined {
    const exclusions = this.#policies.standing.inForce?.exclusions;
    if (!exclusions || exclusions.none) return undefined;
    const key = `${session.id}${place.given}`;
    const known = this.#remembered.get(key);
    const now = performance.now();
    if (known?.exclusions === exclusions && known.resolved === place.resolved && now < known.until)
      return known.withheld;

    const found = findExclusion(exclusions, session, place);
    const withheld = found && {
      rule: found.rule,
      reason: `The file ${JSON.stringify(found.path.slice(-200))} is excluded by the policy's rule ${JSON.stringify(found.rule)}; \`garrison policy show\` lists the rules.`,
    };
    if (this.#remembered.size >= MAX_REMEMBERED) this.#remembered.clear();
    this.#remembered.set(key, { exclusions, resolved: place.resolved, until: now + REMEMBER_MS, withheld });
    return withheld;
  }
}

interface Place {
  readonly scheme: string;
  readonly given: string;
  readonly resolved: string;
}

/** The path that a URI names, if that can be told. Editors wrap a file's path in schemes of their own, and some send it bare. */
function locate(session: Session, uri: string): Place | undefined {
  try {
    const url = /^[a-z][a-z\d+.-]*:/i.test(uri) ? new URL(uri) : undefined;
    const scheme = url?.protocol ?? "file:";
    const path = !url ? uri : scheme === "file:" ? fileURLToPath(url) : decodeURIComponent(url.pathname);
    if (uri === "" || (!path.startsWith("/") && url && scheme !== "untitled:")) return undefined;
    const given = resolve(session.cwd, path);
    return { scheme, given, resolved: resolveLinks(given) };
  } catch {
    return undefined;
  }
}
