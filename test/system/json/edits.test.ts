import fc from "fast-check";
import { expect, test } from "vitest";
import { JsonEdits } from "../../../system/json/edits.ts";

function slotsOf(holder) {
  if (typeof holder !== "object" || holder === null) return [];
  return Object.keys(holder).flatMap((key) => [{ holder, key }, ...slotsOf(holder[key])]);
}

test("an edit in the text equals the same edit in the value", () => {
  const edit = fc.option(fc.jsonValue({ stringUnit: "grapheme" }), { nil: undefined });
  const property = fc.property(
    fc.array(fc.jsonValue({ stringUnit: "grapheme" }), { minLength: 1 }),
    fc.nat(),
    edit,
    fc.nat(3),
    (value, pick, replacement, indent) => {
      const text = JSON.stringify(value, null, indent);
      const parsed = JSON.parse(text);
      const slots = slotsOf(parsed);
      const { holder, key } = slots[pick % slots.length];
      const edits = new JsonEdits();
      if (replacement === undefined) edits.remove({ holder, key });
      else edits.set({ holder, key }, replacement);
      const edited = edits.apply(text, parsed);

      if (replacement !== undefined) holder[key] = replacement;
      else if (Array.isArray(holder)) holder.splice(Number(key), 1);
      else delete holder[key];
      expect(JSON.stringify(JSON.parse(edited))).toBe(JSON.stringify(parsed));
    },
  );
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test("all that was not changed keeps its bytes", () => {
  const text = ' { "2" : 1.0e3 , "1": [ 18446744073709551616, "\\u0041\\\\" ], "a": { }, "b": 0 }\n';
  const parsed = JSON.parse(text);
  const edits = new JsonEdits();
  edits.set({ holder: parsed.a, key: "new" }, 1);
  edits.rename({ holder: parsed, key: "b" }, "c");
  expect(edits.apply(text, parsed)).toBe(text.replace("{ }", '{"new":1 }').replace('"b"', '"c"'));
});

test("any members can be removed, renamed and added at once", () => {
  const fates = fc.array(fc.constantFrom("keep", "remove", "rename", "set"), { maxLength: 5 });
  const property = fc.property(fates, fc.boolean(), fc.nat(2), (each, adds, indent) => {
    const text = JSON.stringify(Object.fromEntries(each.map((_, at) => [`é${at}`, { in: [at] }])), null, indent);
    const holder = JSON.parse(text);
    const edits = new JsonEdits();
    const expected = each.flatMap((fate, at) => {
      const key = `é${at}`;
      edits.set({ holder: holder[key].in, key: 0 }, "inner");
      if (fate === "remove") edits.remove({ holder, key });
      if (fate === "rename") edits.rename({ holder, key }, `ü${at}`);
      if (fate === "set") edits.set({ holder, key }, null);
      return fate === "remove" ? [] : [[fate === "rename" ? `ü${at}` : key, fate === "set" ? null : { in: ["inner"] }]];
    });
    if (adds) edits.set({ holder, key: "added" }, 1);
    expect(Object.entries(JSON.parse(edits.apply(text, holder)))).toEqual(
      adds ? [...expected, ["added", 1]] : expected,
    );
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});
