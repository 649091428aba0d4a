import type { Entry } from "../../../../protocol/trail/entries.ts";
import { formatTime, oneLine, timeOf, without } from "../../../../protocol/trail/wording/fields.ts";
import { CHAIN_FIELDS, summarise } from "../../../../protocol/trail/wording/summary.ts";
import type { Row } from "../browser/row.ts";

export const MAX_ROWS = 10_000;

const ROW_BYTES = 900;
const LEAST_ROOM = 8;

/** Cuts an entry down to a row, and returns it as JSON. */
export function encodeRow(trail: number, seq: number, entry: Entry): string {
  const fields = oneLine(without(entry, CHAIN_FIELDS), 700);
  return shortened(
    [trail, seq, formatTime(timeOf(entry)), oneLine(entry.kind, 32), summarise(entry, 240), fields],
    ROW_BYTES,
  );
}

/** Shortens the longest rows until all of them, with commas between, take at most `bytes`. */
export function fitRows(rows: readonly string[], bytes: number): readonly string[] {
  if (rows.reduce((total, row) => total + Buffer.byteLength(row) + 1, 0) <= bytes) return rows;
  return rows.map((row) => shortened(JSON.parse(row), bytes / rows.length - 1));
}

/** Encodes a row in about `bytes`, as JSON that is safe inside a script element. */
function shortened([trail, seq, time, ...texts]: Row, bytes: number): string {
  for (let room = 700; ; room = Math.floor(room * 0.7)) {
    const cut = texts.map((text) => (text.length > room ? oneLine(text, room) : text));
    const encoded = Buffer.from(JSON.stringify([trail, seq, time, ...cut]).replaceAll("<", "\\u003c"));
    if (encoded.length <= bytes || room <= LEAST_ROOM) return encoded.toString();
  }
}
