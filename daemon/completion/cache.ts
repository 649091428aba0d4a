import type { FillIn } from "../conversation/message.ts";

const MAX_DOCUMENTS = 32;
const MAX_PER_DOCUMENT = 8;
const MAX_AGE_MS = 5 * 60 * 1000;
/** A prefix this long may be a window that has slid along a larger document. */
const SLIDING = 1000;

interface Suggestion {
  readonly prefix: string;
  readonly suffix: string;
  readonly text: string;
  readonly madeAt: number;
}

/** The cache holds the last few suggestions of the last few documents. */
export class CompletionCache {
  readonly #documents = new Map<string, Suggestion[]>();

  /** Returns the suggestion made here, or what is left of one whose start the user has since typed. */
  find(document: string, { prefix, suffix }: FillIn): string | undefined {
    const oldest = performance.now() - MAX_AGE_MS;
    for (const suggestion of this.#documents.get(document) ?? []) {
      if (suggestion.madeAt < oldest || suggestion.suffix !== suffix) continue;
      const typed = typedSince(suggestion, prefix);
      if (typed !== undefined) return suggestion.text.slice(typed);
    }
    return undefined;
  }

  /** `sent` is the length of the text from which the window was cut. */
  add(document: string, { prefix, suffix }: FillIn, text: string, sent: number): void {
    const made = { prefix, suffix, text, madeAt: performance.now() };
    // A slice keeps its whole document alive, so a small part of one is copied.
    const suggestion = sent > 2 * (prefix.length + suffix.length) ? structuredClone(made) : made;
    const earlier = this.#documents.get(document) ?? [];
    this.#documents.delete(document);
    this.#documents.set(document, [suggestion, ...earlier.slice(0, MAX_PER_DOCUMENT - 1)]);
    if (this.#documents.size > MAX_DOCUMENTS) this.#documents.delete(this.#documents.keys().next().value as string);
  }
}

/** Returns how many characters of the suggestion `prefix` has gained, if that is all that changed. */
function typedSince({ prefix: then, text }: Suggestion, prefix: string): number | undefined {
  if (prefix === then) return 0;
  const last = prefix.charCodeAt(prefix.length - 1);
  for (let typed = 1; typed < text.length; typed++) {
    if (text.charCodeAt(typed - 1) !== last || !prefix.endsWith(text.slice(0, typed))) continue;
    const before = prefix.slice(0, -typed);
    const slid = Math.min(before.length, then.length) >= SLIDING && (then.endsWith(before) || before.endsWith(then));
    if (before === then || slid) return typed;
  }
  return undefined;
}
