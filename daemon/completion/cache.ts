import type { FillIn } from "../conversation/fill-in.ts";

const MAX_DOCUMENTS = 32;
const MAX_PER_DOCUMENT = 8;
const MAX_AGE_MS = 5 * 60 * 1000;
/** A prefix this long may be a window that has slid along a larger document. */
const SLIDING = 1000;
/** A window's bytes are rounded up to this, so that the next window fits in their place. */
const BLOCK_BYTES = 4096;

/**
 * The window is kept off V8's heap, in a buffer that a later one reuses. As strings, windows live just long enough to be
 * promoted, and collecting them took a sixth of the daemon's time under load.
 */
interface Suggestion {
  /** The suffix and then the prefix, in UTF-16. */
  readonly window: Buffer;
  readonly suffixBytes: number;
  readonly bytes: number;
  readonly text: string;
  readonly madeAt: number;
}

/** The last few suggestions of the last few documents. */
export class CompletionCache {
  readonly #documents = new Map<string, Suggestion[]>();

  /** The suggestion made here, or what is left of one whose start the user has since typed. */
  find(document: string, { prefix, suffix }: FillIn): string | undefined {
    const oldest = performance.now() - MAX_AGE_MS;
    for (const suggestion of this.#documents.get(document) ?? []) {
      if (suggestion.madeAt < oldest || !hasSuffix(suggestion, suffix)) continue;
      const typed = typedSince(suggestion, prefix);
      if (typed !== undefined) return suggestion.text.slice(typed);
    }
    return undefined;
  }

  add(document: string, { prefix, suffix }: FillIn, text: string): void {
    const suggestions = this.#documents.get(document) ?? [];
    const spare = suggestions.length < MAX_PER_DOCUMENT ? undefined : suggestions.pop()?.window;
    const bytes = 2 * (suffix.length + prefix.length);
    const window =
      spare && spare.length >= bytes ? spare : Buffer.allocUnsafeSlow(Math.ceil(bytes / BLOCK_BYTES) * BLOCK_BYTES);
    const suffixBytes = window.write(suffix, "utf16le");
    window.write(prefix, suffixBytes, "utf16le");
    suggestions.unshift({ window, suffixBytes, bytes, text, madeAt: performance.now() });
    this.#documents.delete(document);
    this.#documents.set(document, suggestions);
    if (this.#documents.size > MAX_DOCUMENTS) this.#documents.delete(this.#documents.keys().next().value as string);
  }
}

function hasSuffix({ window, suffixBytes }: Suggestion, suffix: string): boolean {
  if (suffixBytes !== 2 * suffix.length) return false;
  for (let at = 0; at < suffix.length; at++) if (window.readUInt16LE(2 * at) !== suffix.charCodeAt(at)) return false;
  return true;
}

/** How many characters of the suggestion `prefix` has gained, if that is all that changed. */
function typedSince({ window, suffixBytes, bytes, text }: Suggestion, prefix: string): number | undefined {
  const then = window.toString("utf16le", suffixBytes, bytes);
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
