import fc from "fast-check";
import ignore from "ignore";
import { expect, test } from "vitest";
import { Exclusions } from "../../../protocol/policy/exclusions.ts";

const joined = (pieces: string[]) =>
  fc.array(fc.constantFrom(...pieces), { minLength: 1, maxLength: 4 }).map((some) => some.join(""));
const pattern = joined(["a", "B", "ab", "1", ".", "/", "*", "**", "?", "!", "[a-b]", "[!a]", "\\*", " ", "(", "|"]);
const path = fc
  .tuple(fc.array(joined(["a", "b", "AB", "1", "a.", "*", " ", "("]), { minLength: 1, maxLength: 3 }), fc.boolean())
  .map(([names, folder]) => names.join("/") + (folder ? "/" : ""));

test("leaving out the rules that cannot match gives the verdict of all the rules", () => {
  fc.assert(
    fc.property(fc.array(pattern, { maxLength: 6 }), fc.array(path, { minLength: 8 }), (patterns, paths) => {
      const exclusions = new Exclusions(patterns);
      const whole = ignore({ allowRelativePaths: true });
      for (const each of patterns) whole.add({ pattern: each, mark: each });
      for (const each of paths) {
        const { ignored, rule } = whole.checkIgnore(each);
        expect(exclusions.ruleFor(each)).toBe(ignored ? rule?.mark : undefined);
      }
    }),
    { seed: 1, numRuns: 500 },
  );
});
