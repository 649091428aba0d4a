/** This matches the control characters other than tab and line ends, and the marks that reorder text. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: these are what must not reach a terminal
const UNSAFE = /\r(?!\n)|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]/g;

/**
 * Returns at most about `limit` bytes of `text`: its start and its end, and a line that says what is missing between
 * them.
 */
export function cutMiddle(text: string, limit: number, omittedBefore: number = 0): string {
  if (Buffer.byteLength(text) <= limit) return text;
  const bytes = Buffer.from(text);
  const half = Math.max(0, Math.floor((limit - 160) / 2));
  const omitted = bytes.length - 2 * half + omittedBefore;
  const start = bytes.toString("utf8", 0, half).replace(/\ufffd$/, "");
  const end = bytes.toString("utf8", bytes.length - half).replace(/^\ufffd+/, "");
  return `${start}\n[... ${omitted} bytes were cut here, since the output is too long. Ask for less to see them. ...]\n${end}`;
}

/**
 * Formats a whole number with commas. It avoids toLocaleString, whose first call loads ICU's data for tens of
 * milliseconds.
 */
export function grouped(amount: number): string {
  return String(amount).replace(/\B(?=(\d{3})+$)/g, ",");
}

/** Says whether a cut at `index` would fall inside a surrogate pair. */
export function splitsPair(text: string, index: number): boolean {
  return (text.codePointAt(index - 1) ?? 0) > 0xffff;
}

/** Quotes a text so that a POSIX shell reads it as one word. */
export function shellWord(text: string): string {
  return /^[\w./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

/** Escapes whatever could drive a terminal. The escapes are JSON's, so JSON keeps its meaning. */
export function printable(text: string): string {
  return text.replace(UNSAFE, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

export function count(amount: number, one: string, many: string = `${one}s`): string {
  return `${grouped(amount)} ${amount === 1 ? one : many}`;
}

/** Lists the first `most` names, and counts the rest. */
export function firstFew(names: readonly string[], most: number): string {
  const more = names.length - most;
  return names.slice(0, most).join(", ") + (more > 0 ? ` and ${more} more` : "");
}

export function dollars(amount: number): string {
  return `$${amount.toFixed(amount > 0 && amount < 0.1 ? 4 : 2)}`;
}
