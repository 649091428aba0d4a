import type { Entry } from "../../../protocol/trail/entries.ts";
import { formatTime, oneLine, timeOf } from "../../../protocol/trail/wording/fields.ts";
import { summarise } from "../../../protocol/trail/wording/summary.ts";

const KIND_WIDTH = 12;
const UNFITTED_SUMMARY = 2000;

/**
 * Any character outside these ranges counts as two columns. A row that ends early is harmless, but one that wraps could
 * pass for two.
 */
const NARROW = /[\0-\u10ff\u1e00-\u22ff]/;

export function headingRow(columns: number | undefined): string {
  return row("SEQ", "TIME (UTC)", "KIND", "SUMMARY", columns);
}

/** With `columns`, the row is cut to fit a terminal of that width. */
export function entryRow(entry: Entry, seq: number, columns: number | undefined): string {
  const summary = summarise(entry, columns ?? UNFITTED_SUMMARY);
  return row(String(seq), formatTime(timeOf(entry)) || "?", oneLine(entry.kind, 32) || "?", summary, columns);
}

function row(seq: string, time: string, kind: string, summary: string, columns: number | undefined): string {
  const text = `${seq.padStart(7)}  ${time.padEnd(19)}  ${kind.padEnd(KIND_WIDTH)}  ${summary}`.trimEnd();
  return columns === undefined ? text : cutToWidth(text, columns);
}

function cutToWidth(text: string, columns: number): string {
  let width = 0;
  let kept = 0;
  for (const character of text) {
    width += NARROW.test(character) ? 1 : 2;
    if (width > columns) return `${text.slice(0, kept)}…`;
    if (width < columns) kept += character.length;
  }
  return text;
}
