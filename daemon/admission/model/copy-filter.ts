import { basename, relative } from "node:path";
import { setImmediate as nextTick } from "node:timers/promises";
import { COPY_FAMILY, type Redactor } from "../../../protocol/secrets/redact.ts";
import type { SecretSpan } from "../../../protocol/secrets/scan.ts";
import { abortable } from "../../../system/abort.ts";
import { memoize } from "../../../system/memoize.ts";
import type { Session } from "../../conversation/session.ts";
import type { Copies } from "../../policy/copies/copies.ts";
import { type Copy, findCopies } from "../../policy/copies/find.ts";
import type { CopyMemory } from "../../policy/copies/memory.ts";
import type { ProjectIndex } from "../../policy/copies/project.ts";
import type { HashTable, Origin } from "../../policy/copies/table.ts";
import type { DocumentScope } from "../../policy/documents.ts";
import { blankSecrets } from "../../policy/documents.ts";
import type { Admission } from "../admission.ts";
import type { Work } from "../work.ts";

export const COPY_PLACEHOLDER = new RegExp(String.raw`\[REDACTED:${COPY_FAMILY}:[0-9a-f]{8}\]`, "g");
const MAX_PLACEHOLDERS = 50_000;
/** The user is told of a wait that lasts longer than this. */
const SILENT_WAIT_MS = 200;
/** A completion's window is scanned with this much text on each side, so that a copy on its edge is recognised. */
const REACH = 400;

type SourcedSpan = SecretSpan & { readonly source?: Origin | undefined };

/** This is the part of the filter that withholds the text of excluded files, wherever it turns up. */
export class CopyFilter {
  readonly #copies: Copies;
  readonly #memory: CopyMemory;
  readonly #admission: Admission;
  /** This maps each placeholder that was handed out to the file that its text came from. */
  readonly #origins = new Map<string, Origin>();
  readonly #told = memoize((_: Session) => new Set<string>());
  readonly #sealedGaps = new WeakMap<ProjectIndex, Promise<void>>();
  readonly #redactors = memoize((table: HashTable) =>
    this.#withholding((text) => findCopies(text, table, this.#copies.key)),
  );
  readonly #rememberingRedactors = memoize((project: ProjectIndex) =>
    memoize((table: HashTable) =>
      this.#withholding((text) =>
        this.#memory.recall(project, text, table.empty ? [] : findCopies(text, table, this.#copies.key)),
      ),
    ),
  );

  constructor(copies: Copies, memory: CopyMemory, admission: Admission) {
    this.#copies = copies;
    this.#memory = memory;
    this.#admission = admission;
  }

  /** Returns a redactor that withholds copies as well as what `secrets` does. */
  addTo(secrets: Redactor, scope: DocumentScope): Redactor {
    const table = enforces(scope) ? this.#copies.indexFor(scope)?.table : undefined;
    return table && !table.empty ? this.#redactors(table)(secrets) : secrets;
  }

  /** Returns one that also withholds from a text whatever was withheld from it before. */
  addRememberingTo(secrets: Redactor, scope: DocumentScope): Redactor {
    const project = enforces(scope) ? this.#copies.indexFor(scope) : undefined;
    return project?.table ? this.#rememberingRedactors(project)(project.table)(secrets) : secrets;
  }

  /** Returns what to wait for until the index holds every reported change, if it does not. Observe mode never waits. */
  pending(scope: DocumentScope): Promise<void> | undefined {
    const pending = this.#copies.indexFor(scope)?.catchUp();
    return enforces(scope) ? pending : undefined;
  }

  /** Waits until the index holds every change made so far. `tell` hears why, if that takes long. */
  async ready(scope: DocumentScope, signal: AbortSignal, tell?: (text: string) => void): Promise<void> {
    const project = this.#copies.indexFor(scope);
    if (!project) return;
    // A change that was made a moment ago is reported when the event loop next polls.
    await nextTick();
    await nextTick();
    const pending = project.update();
    if (!pending) return;
    const text =
      "Garrison is indexing this project's excluded files, to recognise their text. Nothing is sent until then.";
    const timer = setTimeout(() => tell?.(text), SILENT_WAIT_MS);
    await abortable(pending, signal).finally(() => clearTimeout(timer));
  }

  /**
   * Seals what was withheld from these filtered texts, once for each session and source, and returns a sentence for the
   * user about each new source. It throws `Refused` if that cannot be sealed.
   */
  async report(work: Work & DocumentScope, filtered: Iterable<string>): Promise<string[]> {
    const project = this.#copies.indexFor(work);
    if (project && !project.table && enforces(work)) throw new Error("Text was filtered before its index was ready.");
    if (!project?.table) return [];
    this.#memory.save();
    if (project.gaps.length > 0) await this.#sealGaps(work, project);
    const told = this.#told(work.session);
    const sentences: string[] = [];
    for (const { path, rule } of this.#originsIn(filtered, enforces(work) ? undefined : project.table)) {
      if (told.has(path)) continue;
      const source = blankSecrets(work.policy, relative(project.top, path)).slice(-200);
      const reason = `It is text of ${JSON.stringify(source)}, which the policy's rule ${JSON.stringify(rule)} excludes.`;
      const about = { decision: "content", turn: "turnId" in work ? work.turnId : undefined, rule, reason } as const;
      await this.#admission.sealOnce(
        work,
        `copy ${path}`,
        enforces(work)
          ? { kind: "withheld", what: "copy", source, ...about }
          : { kind: "observed", work: work.kind, gate: "content", ...about },
      );
      if (!enforces(work)) continue;
      told.add(path);
      sentences.push(`Some text was withheld from the model. ${reason}`);
    }
    return sentences;
  }

  /** In observe mode nothing was replaced, so the texts are searched with `observed`. */
  #originsIn(texts: Iterable<string>, observed: HashTable | undefined): Origin[] {
    const origins = new Map<string, Origin>();
    for (const text of texts) {
      const found = observed
        ? findCopies(text, observed, this.#copies.key).map(({ source }) => source)
        : (text.match(COPY_PLACEHOLDER) ?? []).map((placeholder) => this.#origins.get(placeholder));
      for (const origin of found) if (origin) origins.set(origin.path, origin);
    }
    return [...origins.values()];
  }

  async #sealGaps(work: Work, project: ProjectIndex): Promise<void> {
    const reason = blankSecrets(work.policy, `The index of excluded text leaves out ${project.gaps.join("; and ")}.`);
    const sealing =
      this.#sealedGaps.get(project) ??
      this.#admission.sealFirst(work, { kind: "index_incomplete", project: basename(project.top), reason });
    this.#sealedGaps.set(project, sealing);
    sealing.catch(() => this.#sealedGaps.delete(project));
    await sealing;
  }

  #withholding(copiesIn: (text: string) => readonly Copy[]): (secrets: Redactor) => Redactor {
    return memoize(
      (secrets: Redactor): Redactor => ({
        ...secrets,
        reach: REACH,
        find: (text) => this.#find(text, copiesIn(text), secrets),
      }),
    );
  }

  #find(text: string, copies: readonly Copy[], secrets: Redactor): SecretSpan[] {
    if (copies.length === 0) return secrets.find(text);
    const spans = merged([...copies.map((copy) => ({ ...copy, family: COPY_FAMILY })), ...secrets.find(text)]);
    for (const { start, end, source } of spans) {
      if (!source) continue;
      if (this.#origins.size >= MAX_PLACEHOLDERS) this.#origins.clear();
      const { path, rule } = source;
      this.#origins.set(secrets.placeholderFor(COPY_FAMILY, text.slice(start, end)), { path, rule });
    }
    return spans;
  }
}

function enforces({ policy }: DocumentScope): boolean {
  return policy?.parsed.content.mode === "enforce";
}

/** Spans that overlap make one. It is a copy if any of them is, since a secret inside a copy is withheld with it. */
function merged(spans: SourcedSpan[]): SourcedSpan[] {
  const result: SourcedSpan[] = [];
  for (const span of spans.sort((one, other) => one.start - other.start)) {
    const last = result.at(-1);
    if (!last || span.start >= last.end) result.push(span);
    else
      result[result.length - 1] = {
        ...(last.source ? last : span),
        start: last.start,
        end: Math.max(last.end, span.end),
      };
  }
  return result;
}
