import type { Entry } from "../../../protocol/trail/entries.ts";
import { csvLine } from "../../../protocol/trail/wording/csv-cell.ts";
import { without } from "../../../protocol/trail/wording/fields.ts";
import { summarise } from "../../../protocol/trail/wording/summary.ts";

const LEADING = ["seq", "time", "kind"];
const FIELDS = [
  ...["work", "gate", "decision", "rule", "reason", "tool", "decidedBy", "action", "name", "version"],
  ...["outcome", "provider", "model", "tokens", "usd", "repository", "commit", "session", "turn", "policy"],
  ...["prev", "hash"],
];
const NAMED = [...LEADING, ...FIELDS];

export const CSV_HEADING: string = `${[...LEADING, "summary", ...FIELDS, "other"].join(",")}\r\n`;

/** Formats an entry as an RFC 4180 record. Fields with no column go into the last one, as JSON. */
export function csvRecord(entry: Entry): string {
  const other = without(entry, NAMED);
  const values = [
    ...LEADING.map((name) => entry[name]),
    summarise(entry, 500),
    ...FIELDS.map((name) => entry[name]),
    Object.keys(other).length > 0 ? other : undefined,
  ];
  return csvLine(values);
}
