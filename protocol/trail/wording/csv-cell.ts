import { printable } from "../../../system/text.ts";
import { textOf } from "./fields.ts";

/** Some spreadsheets trim a cell first, and some take the full-width signs too. */
const FORMULA = /^[\s\p{Cc}\p{Cf}]*[=+\-@\t\r\n＝＋－＠]/u;
/** A digest such as 0012345 or 12e345 would be rounded, or lose its zeros. */
const NUMBER = /^\s*(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?\s*$/i;

/** Text is always quoted, so that a spreadsheet that splits on semicolons finds no new cell inside it. */
export function csvCell(value: unknown): string {
  if (typeof value === "number" && value >= 0) return String(value);
  const text = textOf(value);
  if (text === "") return "";
  const guard = FORMULA.test(text) || NUMBER.test(text) ? "'" : "";
  return `"${guard}${printable(text).replaceAll('"', '""')}"`;
}

/** Formats an RFC 4180 record. */
export function csvLine(values: readonly unknown[]): string {
  return `${values.map(csvCell).join(",")}\r\n`;
}
