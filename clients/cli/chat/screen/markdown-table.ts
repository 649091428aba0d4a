import { type Line, span, widthOf, wrap } from "./styled.ts";

const GAP = 2;
const NARROWEST_COLUMN = 6;

/** Lays out a table whose first row is its heading. Wide cells wrap, and with too many columns each row becomes a list. */
export function markdownTable(rows: readonly (readonly Line[])[], toRight: readonly boolean[], width: number): Line[] {
  const [heading = [], ...body] = rows;
  const natural = heading.map((_, column) => rows.reduce((most, row) => Math.max(most, widthOf(row[column] ?? [])), 1));
  const fits = (limit: number): boolean =>
    natural.reduce((sum, each) => sum + Math.min(each, limit) + GAP, -GAP) <= width;
  let limit = width;
  while (limit > NARROWEST_COLUMN && !fits(limit)) limit--;
  if (!fits(limit) && body.length > 0) {
    const pairs = (row: readonly Line[]): Line[] =>
      row.flatMap((cell, column) => wrap([...(heading[column] ?? []), span(": "), ...cell], width));
    return body.flatMap((row, index) => [...(index > 0 ? [[]] : []), ...pairs(row)]);
  }
  const widths = natural.map((each) => Math.min(each, limit));
  const linesOfRow = (row: readonly Line[]): Line[] => {
    const cells = widths.map((each, column) => wrap(row[column] ?? [], each));
    return Array.from({ length: Math.max(...cells.map(({ length }) => length)) }, (_, index) =>
      cells.flatMap((lines, column) => {
        const line = lines[index] ?? [];
        const blank = span(" ".repeat(Math.max(0, (widths[column] ?? 0) - widthOf(line))));
        return [span(" ".repeat(column > 0 ? GAP : 0)), ...(toRight[column] ? [blank, ...line] : [...line, blank])];
      }),
    );
  };
  const rule = [span(widths.map((each) => "─".repeat(each)).join(" ".repeat(GAP)), "dim")];
  return [...linesOfRow(heading), rule, ...body.flatMap(linesOfRow)];
}
