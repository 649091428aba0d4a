import stringWidth from "string-width";
import { printable } from "./output.ts";

/**
 * Formats rows as a table, by the columns that a terminal gives each character. Columns from `numbersFrom` on are
 * aligned to the right. It is apart from output.ts, since string-width takes longer to load than `status` can spare.
 */
export function table(rows: readonly (readonly string[])[], numbersFrom: number): string {
  const cells = rows.map((row) => row.map(printable).map((text) => ({ text, width: stringWidth(text) })));
  const widthOf = (column: number): number => cells.reduce((most, row) => Math.max(most, row[column]?.width ?? 0), 0);
  const widths = rows[0]?.map((_, column) => widthOf(column)) ?? [];
  const pad = ({ text, width }: { text: string; width: number }, column: number): string => {
    const gap = " ".repeat(Math.max(0, (widths[column] ?? 0) - width));
    return column < numbersFrom ? text + gap : gap + text;
  };
  return cells.map((row) => row.map(pad).join("  ").trimEnd()).join("\n");
}
