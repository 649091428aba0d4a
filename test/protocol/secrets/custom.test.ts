import fc from "fast-check";
import { expect, it } from "vitest";
import { checkPolicy } from "../../../protocol/policy/checked.ts";
import { MAX_MATCH, scanFor, scanWith } from "../../../protocol/secrets/custom.ts";
import { PLACEHOLDER, placeholders, redact } from "../../../protocol/secrets/redact.ts";

const found = (regex: string, text: string): string[] =>
  scanWith([{ id: "acme", regex }])(text).map(({ start, end }) => text.slice(start, end));
const check = (keys: string) => () =>
  checkPolicy(Buffer.from(`name = "a"\nversion = 1\n[[content.patterns]]\n${keys}`), "policy.toml");

it("finds what the language's own engine finds, wherever the steps fall", () => {
  const piece = fc.oneof(
    fc.constantFrom("ac_12", "ac_", "7", "x", "\n", "😀"),
    fc.nat(1100).map((n) => " ".repeat(n)),
  );
  for (const regex of [String.raw`\bac_\d{2,}\b`, String.raw`^ac_\d+$`]) {
    const scan = scanFor({ id: "acme", regex });
    fc.assert(
      fc.property(fc.array(piece, { maxLength: 30, size: "max" }), (pieces) => {
        const text = pieces.join("");
        expect(scan(text).map(({ start, end }) => [start, end])).toEqual(
          [...text.matchAll(new RegExp(regex, "gm"))].map((match) => [match.index, match.index + match[0].length]),
        );
      }),
    );
  }
});

it("finds the longest promised match at a step's edge, and a longer word whole", () => {
  const longest = `<${"a ".repeat(MAX_MATCH / 2 - 1)}>`;
  for (const gap of [1022, 1023, 1024]) expect(found("<[a ]+>", `${"-".repeat(gap)}${longest} x`)).toEqual([longest]);
  const word = `ac_${"7".repeat(9000)}`;
  expect(found(String.raw`ac_\d+`, `x ${word} y`)).toEqual([word]);
});

it("leaves nothing of matches that are too dense to search one by one", () => {
  const find = scanWith([{ id: "acme", regex: String.raw`ID \d{6}` }]);
  const { text } = redact("ID 777777,".repeat(1000), { find, placeholderFor: () => "" });
  expect(text).not.toContain("7");
});

it("narrows a match to its group, and leaves its own placeholder alone", () => {
  const find = scanWith([{ id: "pin-v2", regex: String.raw`pin (?P<secret>\S+)|REDACTED` }]);
  const redactor = { find, placeholderFor: placeholders(Buffer.from("key")) };
  const { text } = redact("pin 4711", redactor);
  expect(text.replace(PLACEHOLDER, "§")).toBe("pin §");
  expect(redact(text, redactor).text).toBe(text);
});

it("ends on patterns that make a backtracking or a repeated search explode", () => {
  expect(found("(a+)+b", `b${"a".repeat(100_000)}`)).toEqual([]);
  expect(found("a.*b|a", "a".repeat(100_000)).join("")).toHaveLength(100_000);
});

it.each([
  [`id = "a"\nregex = '(?<=x)y'`, /regex.*RE2's syntax/],
  [`id = "a"\nregex = '('`, /regex.*missing closing/],
  [`id = "a"\nregex = 'x*'`, /matches empty text/],
  [`id = "a"\nregex = 'x[a-z]{1,900}'`, /limit is 300/],
  [`id = "Acme Token"\nregex = 'x'`, /lower-case letters/],
  [`id = "a"\nregex = 'x1'\nexamples = ["x1", "x2"]`, /"a" does not match its example 2/],
  [`id = "a"\nregex = 'x1'\ncounterexamples = ["x12"]`, /"a" matches its counterexample 1/],
])("policy check refuses %j", (keys, message) => {
  expect(check(keys)).toThrow(message);
});
