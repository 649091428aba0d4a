import fc from "fast-check";
import { expect, test } from "vitest";
import { csvRecord } from "../../../../clients/cli/trail/csv.ts";
import { ocsfEvent } from "../../../../clients/cli/trail/ocsf.ts";
import { Timeline } from "../../../../clients/cli/trail/report/timeline.ts";
import { entryRow } from "../../../../clients/cli/trail/rows.ts";
import { KINDS } from "../../../../protocol/trail/entries.ts";
import { csvCell } from "../../../../protocol/trail/wording/csv-cell.ts";

const hostile = fc.string({
  unit: fc.constantFrom(...'\n\r\t\x1b\x9b\x07\u202e\u2028 a語"=,'),
  maxLength: 200,
  size: "max",
});
const value = fc.oneof(hostile, fc.jsonValue(), fc.constant({ toString: 1 }));
const entries = fc
  .constantFrom(...Object.entries(KINDS), ["constructor", ["kind", "other"]])
  .chain(([kind, fields]) =>
    fc
      .record(Object.fromEntries(["time", ...fields].map((field) => [field, value])), { requiredKeys: [] })
      .map((rest) => ({ kind, ...rest })),
  );

test("any entry is one row that fits, with nothing that drives a terminal", () => {
  fc.assert(
    fc.property(entries, fc.integer({ min: 20, max: 200 }), (entry, columns) => {
      expect(entryRow(entry, 7, undefined)).not.toMatch(/[\p{Cc}\u202e\u2028]/u);
      expect([...entryRow(entry, 7, columns).replaceAll("語", "xx")].length).toBeLessThanOrEqual(columns);
    }),
  );
});

test("any entry is one CSV record of 27 cells, and one OCSF event", () => {
  fc.assert(
    fc.property(entries, (entry) => {
      expect(csvRecord(entry).replace(/"([^"]|"")*"/g, "")).toMatch(/^([\d.e+-]*,){26}\r\n$/);
      expect(Number.isInteger(ocsfEvent(entry, "", 7, "origin").time)).toBe(true);
    }),
  );
});

test("an entry nested too deeply to print is still a row", () => {
  const deep = JSON.parse(`${"[".repeat(100_000)}${"]".repeat(100_000)}`);
  expect(entryRow({ kind: "novel", deep }, 7, 80)).toContain("deep=");
});

test.each(["=1+1", "+1", "-1", "@SUM(A1)", "\tx", "\rx", "  =1", "\u00a0@x", "＝1", "0012345", "12e345", -1])(
  "the cell %j stays text",
  (text) => expect(csvCell(text)).toMatch(/^"'/),
);

test("other cells keep their value", () => {
  expect([12.5, "12ab", 'a "b";=c', undefined].map(csvCell)).toEqual(["12.5", '"12ab"', '"a ""b"";=c"', ""]);
});

test("a timeline loses nothing as it widens", () => {
  const times = fc.array(fc.integer({ min: -6e13, max: 25e13 }), { minLength: 1, maxLength: 5000, size: "max" });
  fc.assert(
    fc.property(times, (all) => {
      const timeline = new Timeline();
      for (const time of all) timeline.add(time, "seat", 1);
      const { bars } = timeline.bars(Math.min(...all), Math.max(...all));
      expect(bars.length).toBeLessThanOrEqual(73);
      expect(bars.reduce((total, { amounts }) => total + (amounts.get("seat") ?? 0), 0)).toBe(all.length);
    }),
    { numRuns: 20 },
  );
});
