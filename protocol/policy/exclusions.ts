import ignore, { type Ignore } from "ignore";

/** The matcher remembers every path that it is asked about, so it is replaced now and then. */
const QUESTIONS_PER_MATCHER = 20_000;

/** `[content] exclude`: gitignore syntax, blind to letter case and to Unicode form. */
export class Exclusions {
  readonly #patterns: readonly string[];
  #matcher: Ignore | undefined;
  #asked = 0;

  constructor(patterns: readonly string[]) {
    this.#patterns = patterns;
  }

  get none(): boolean {
    return this.#patterns.length === 0;
  }

  /** The pattern that excludes `path`, which is relative to where the rules apply. A folder's path ends in a slash. */
  ruleFor(path: string): string | undefined {
    if (this.none || path === "" || path === "/") return undefined;
    if (!this.#matcher || ++this.#asked % QUESTIONS_PER_MATCHER === 0) {
      this.#matcher = ignore({ ignorecase: true, allowRelativePaths: true });
      for (const pattern of this.#patterns) this.#matcher.add({ pattern: fold(pattern), mark: pattern });
    }
    // The matcher's wildcards stop at a line break, which a file's name may hold.
    const { ignored, rule } = this.#matcher.checkIgnore(fold(path).replace(/[\n\r\u2028\u2029]/g, "_"));
    return ignored ? (rule?.mark ?? "") : undefined;
  }
}

function fold(text: string): string {
  return text.normalize("NFKC").toUpperCase().toLowerCase().replaceAll("ς", "σ").normalize("NFKC");
}
