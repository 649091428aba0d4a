import { matchAt } from "./pattern.ts";
import { JUDGED_LENGTH } from "./values.ts";

const { raw } = String;

const BLANK = raw`[ \t]{0,40}`;
/** A quote is escaped where code or JSON stands inside a string. */
const QUOTE = raw`\\{0,3}["'\x60]`;
/** The next line may come with a diff's mark, a line number or grep's prefix. */
const NEXT_LINE = raw`(?:\r?\n|(?:\\r)?\\n)(?:[\w./-]{0,80}[:-]?\d{1,7}[:\t-]| {1,6}\d{1,7}\t|[+-])?${BLANK}`;
const TYPE = raw`(?::${BLANK}[&\w][\w\[\]<>|?.' ]{0,32}?| string|\[\d{0,4}\])`;
/** These give a name its value. The last is for `name: TOKEN` and then `value: …`, as in Kubernetes and XML. */
const ASSIGNS = [
  raw`${TYPE}?${BLANK}(?:[:?+]|::|\|\||\?\?)?=(?![=>])`,
  raw`:-|${BLANK}(?:=>|:)`,
  // Markdown sets a label in bold, with its colon inside or outside.
  raw`:\*\*(?= )|\*\*:`,
  raw`(?<=<[\w:.-]{1,80})>(?:<!\[CDATA\[)?`,
  raw`(?:,| \{)?(?:${NEXT_LINE}|${BLANK})(?:${QUOTE})?(?:[vV]alue|default)(?:${QUOTE})?${BLANK}[:=]`,
  raw`</key>(?:${NEXT_LINE})?<string>`,
].join("|");
/** These often stand before a secret, and more often before something else. */
const ADJOINS = [
  raw`${BLANK}(?:,|\(|\|\||\?\?|[!=]==?|\bor\b|by\b|BY\b)`,
  raw`(?: (?:for|of|to|on|in)(?: [\w.-]{1,24}){1,3})?${BLANK}\bis\b:?`,
  // The value is in a table's next cell.
  raw`(?:\*\*)?${BLANK}\||</t[dh]>\s{0,40}<td>`,
  raw`[ \t]`,
].join("|");
/** These may stand before the value: a line break, YAML's block mark, a wrapper such as `Some(`, and HTTP's scheme. */
const LEAD_IN = raw`${BLANK}(?:(?:[|>][+-]?|\()?${NEXT_LINE})?(?:(?:\[\]byte|Some|Field|SecretStr|String::from|Buffer\.from|new TextEncoder\(\)\.encode)\(|\[(?=["']))?`;
/** Python and TOML may open a value with three quotes, of which these are the first two. */
const LONG_QUOTE = `(?<== ?[bru]?)(?:""(?=")|''(?='))`;
const SCHEME = "(?:(?:[Bb]earer|[Bb]asic|[Tt]oken|Bot|ApiKey|Api-Key|SSWS) )?";

/** This matches from inside a name to the start of its value. */
const NAME_TO_VALUE = new RegExp(
  raw`(?<rest>.[\w-]{0,48}(?![\w-]))(?:${QUOTE}[\])]?)?(?:(?<assigns>${ASSIGNS})|${ADJOINS})` +
    raw`${LEAD_IN}(?:[bru@]?(?:${LONG_QUOTE})?(?<quote>${QUOTE}))?${SCHEME}(?=[^\s"'\x60]{6}|(?:[a-z]{4} ){3})`,
  "y",
);
const NAME_START = /(?<=(?<before>[^\w-]|^)(?<head>[\w-]{0,80}))/y;

/** An unquoted value ends at white space, a quote, an escape, a closing tag, or a script that has no spaces. */
const UNQUOTED = new RegExp(
  raw`(?:(?!</|\]\]>|\)?\]\()[!#-&(-\[\]-_a-~¡-ɏ]|\\(?![\\"'nrtu])){0,${JUDGED_LENGTH}}`,
  "y",
);
const SQL_WORD = /^(?:PASSWORD|IDENTIFIED)$/;

/** This is a name, and what follows it. */
export interface Candidate {
  readonly name: string;
  /** This is the character before the name. */
  readonly before: string;
  /** This is all that stands between the name and the value. */
  readonly separator: string;
  /** Whether the separator gives the value to the name. Otherwise the two only stand together. */
  readonly assigns: boolean;
  readonly quoted: boolean;
  /** This is the text from where the value starts to its closing quote, or else to the end of its word. */
  readonly word: string;
  readonly start: number;
}

/** Reads the name that holds `at` and the value after it, in the syntax of any common language or config file. */
export function candidateAt(text: string, at: number): Candidate | undefined {
  const match = matchAt(NAME_TO_VALUE, text, at);
  if (match?.groups === undefined) return undefined;
  const { rest = "", assigns, quote } = match.groups;
  const start = at + match[0].length;
  const word = quote === undefined ? (matchAt(UNQUOTED, text, start)?.[0] ?? "") : upToQuote(text, start, quote);
  const { before = "", head = "" } = matchAt(NAME_START, text, at)?.groups ?? {};
  const nameStart = at - head.length;
  // A placeholder's family is no name.
  if (text.endsWith("REDACTED:", nameStart)) return undefined;
  const name = head + rest;
  const separator = match[0].slice(rest.length);
  const quoted = quote !== undefined;
  if (assigns !== undefined) {
    // On the next line, a word with no quotes may be the next key or statement.
    const sameLine = quoted || !/^[ :=]*(?:\r?\n|\\[rn])/.test(separator);
    return { name, before, separator, assigns: sameLine, quoted, word, start };
  }
  const option = name.startsWith("--") || (quoted && SQL_WORD.test(name));
  // Neighbours in a list have nothing to do with each other, unlike a call's first two arguments.
  const inList =
    separator.includes(",") && !option && !/[([]\\*.$/.test(text.slice(Math.max(0, nameStart - 5), nameStart));
  if (inList || (!quoted && /[,(?=]|\|\|/.test(separator))) return undefined;
  return { name, before, separator, assigns: option, quoted, word, start };
}

/** Returns the text up to the closing quote. It also stops where a JSON string round the text ends. */
function upToQuote(text: string, start: number, quote: string): string {
  const rest = text.slice(start, start + JUDGED_LENGTH);
  for (let at = 0; at < rest.length; at++) {
    if (text.startsWith(quote, start + at) || rest[at] === "\n" || rest[at] === "\r") return rest.slice(0, at);
    if (rest[at] === '"' && /[,}\]]/.test(rest.charAt(at + 1))) return rest.slice(0, at);
    if (rest[at] !== "\\") continue;
    if (rest[at + 1] === "n" && quote.length > 1) return rest.slice(0, at);
    at++;
  }
  return rest;
}
