const WORD = String.raw`[\p{L}\p{N}_]`;
/** A mark that joins two words into one name, as in pre-production, dev.example or src/dev. */
const JOINER = "[-./:@]";
const CLAUSE_END =
  /[;!?\n]|[.,:](?=\s)|\s[-–—]\s|(?<!\b(?:anything|anywhere|everything|everywhere|all)\s)\bbut\b|\b(?:just|then)\b/giu;
const DENIES_NEXT =
  /\b(?:not|no|never|nor|neither|cannot|dont|without|except|excluding|avoid|skip|but|(?:instead|out) of|(?:rather|other) than|(?:away|apart) from)\b|n['’]t\b/iu;
const NOT_A_DENIAL = /\b(?:do not|don['’]?t|never) forget\b|\bwhy not\b|\bno (?:problem|rush|worries)\b/giu;
const DENIES_LAST = /^["'`’”)]*\s+(?:(?:is|are|was|must|should)(?:n['’]t| not| never)|is off[- ]limits)\b/iu;
/** "not dev, staging or production" denies all three. */
const LIST_SO_FAR = /(?:,\s+\S+)*,\s+(?:(?:or|nor)\s+)?$/u;
const LIST_GOES_ON = /^(?:,\s+\S+)*,?\s+(?:or|nor)\s/u;
const LOOK_BACK = 300;

export type Mention = "affirmed" | "negated";

/** Where `phrase` stands in `text` as a whole word or phrase, in any letter case. */
export function occurrences(text: string, phrase: string): { start: number; end: number }[] {
  const literal = phrase
    .trim()
    .replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&")
    .replace(/\s+/g, "\\s+");
  if (literal === "" || phrase.length > 2000) return [];
  // Scripts without spaces have no word boundaries to look for.
  const spaced = !/[\p{Script=Han}\p{Script=Hiragana}\p{Script=Katakana}\p{Script=Thai}]/u.test(phrase);
  const letter = `(?![\\p{Script=Han}\\p{Script=Hiragana}\\p{Script=Katakana}])${WORD}`;
  const pattern = spaced ? `(?<!${letter}${JOINER}?)${literal}(?!${JOINER}?${letter})` : literal;
  return [...text.matchAll(new RegExp(pattern, "giu"))].map(({ index, 0: found }) => ({
    start: index,
    end: index + found.length,
  }));
}

/** How the user last spoke of `phrase` in these messages, if at all. Negation is understood in English only. */
export function mentionOf(messages: readonly string[], phrase: string): Mention | undefined {
  for (const text of messages.toReversed()) {
    const last = occurrences(text, phrase).at(-1);
    if (last)
      return isNegated(
        text.slice(Math.max(0, last.start - LOOK_BACK), last.start),
        text.slice(last.end, last.end + LOOK_BACK),
      )
        ? "negated"
        : "affirmed";
  }
  return undefined;
}

function isNegated(before: string, after: string): boolean {
  const inList = LIST_GOES_ON.test(after) || /,\s+(?:or|nor)\s+$/.test(before);
  const clause =
    (inList ? before.replace(LIST_SO_FAR, " ") : before.replace(/(?:,\s+\S+)+(?=\s+n?or\s+$)/u, ""))
      .split(CLAUSE_END)
      .at(-1) ?? "";
  return DENIES_NEXT.test(clause.replace(NOT_A_DENIAL, "")) || DENIES_LAST.test(after);
}
