import stringWidth from "string-width";
import { printable } from "../../output.ts";
import { type Style, styled } from "../terminal-writer.ts";

const TAB = "    ";
const GRAPHEMES = new Intl.Segmenter();

/** A Span is text in one style. Only `span` makes one, so none holds anything that could drive a terminal. */
export interface Span {
  readonly text: string;
  readonly styles: readonly Style[];
}

export type Line = readonly Span[];

export function span(text: string, ...styles: Style[]): Span {
  return { text: printable(text.replace(/\r?\n/g, " ")).replaceAll("\t", TAB), styles };
}

/** Returns a line for each line of `text`. */
export function linesOf(text: string, ...styles: Style[]): Line[] {
  return text.split(/\r?\n/).map((line) => [span(line, ...styles)]);
}

export function widthOf(line: Line): number {
  return line.reduce((sum, { text }) => sum + stringWidth(text), 0);
}

export function graphemesOf(text: string): string[] {
  return /^[ -~]*$/.test(text) ? [...text] : Array.from(GRAPHEMES.segment(text), ({ segment }) => segment);
}

/** Puts `first` before the first line, and `rest` before the others. By default that is a blank of the same width. */
export function indented(lines: readonly Line[], first: Span, rest: Span = span(" ".repeat(widthOf([first])))): Line[] {
  return lines.map((line, index) => [index === 0 ? first : rest, ...line]);
}

/** Breaks a line wherever it reaches `width`, as a terminal would. */
export function cut(line: Line, width: number): Line[] {
  if (widthOf(line) <= width) return [line];
  const rows: Span[][] = [[]];
  let used = 0;
  for (const { text, styles } of line) {
    let piece = "";
    for (const grapheme of graphemesOf(text)) {
      const columns = stringWidth(grapheme);
      if (used > 0 && used + columns > width) {
        rows.at(-1)?.push({ text: piece, styles });
        rows.push([]);
        [piece, used] = ["", 0];
      }
      piece += grapheme;
      used += columns;
    }
    rows.at(-1)?.push({ text: piece, styles });
  }
  return rows;
}

/** Shortens a line to one row. */
export function clip(line: Line, width: number): Line {
  return widthOf(line) <= width ? line : [...(cut(line, width - 1)[0] ?? []), span("…", "dim")];
}

/** Breaks a line between words, and inside a word only if that is wider than a row. */
export function wrap(line: Line, width: number): Line[] {
  const rows: Span[][] = [];
  let row: Span[] = [];
  let used = 0;
  for (const word of wordsOf(line)) {
    const columns = widthOf(word);
    if (used + columns > width && word[0]?.text.startsWith(" ")) {
      used = width;
      continue;
    }
    const pieces = cut(word, width);
    for (const piece of pieces) {
      if (used > 0 && used + widthOf(piece) > width) {
        rows.push(row.at(-1)?.text.startsWith(" ") ? row.slice(0, -1) : row);
        [row, used] = [[], 0];
      }
      row.push(...piece);
      used += widthOf(piece);
    }
  }
  return [...rows, row];
}

/** Splits a line into words and the gaps between them. A word may change style, as `code` before a comma does. */
function wordsOf(line: Line): Line[] {
  const words: Span[][] = [];
  let inWord = false;
  for (const { text, styles } of line) {
    for (const piece of text.match(/ +|[^ ]+/g) ?? []) {
      const isWord = !piece.startsWith(" ");
      if (!(isWord && inWord)) words.push([]);
      words.at(-1)?.push({ text: piece, styles });
      inWord = isWord;
    }
  }
  return words;
}

export function paint(line: Line, coloured: boolean): string {
  const runs: { text: string; styles: readonly Style[] }[] = [];
  for (const { text, styles } of line) {
    const last = runs.at(-1);
    if (last?.styles.join() === styles.join()) last.text += text;
    else runs.push({ text, styles });
  }
  return runs.map(({ text, styles }) => (coloured ? styled(text, styles) : text)).join("");
}
