import { readFileSync } from "node:fs";
import { Ajv } from "ajv";
import { expect, test } from "vitest";
import { signedBytes } from "../../../protocol/policy/bundle.ts";
import { parsePolicy } from "../../../protocol/policy/parse.ts";
import { jsonSchemas } from "../../../scripts/json-schemas.ts";

const parse = (more) => parsePolicy(Buffer.from(`name = "a"\nversion = 1\n${more}`), "p.toml");

test.each(["2030-06-30", "2030-06-30T00:00:00Z", '"2030-06-30T02:00:00+02:00"', "2030-06-29 19:00:00-05:00"])(
  "expires = %s",
  (written) => {
    expect(parse(`expires = ${written}`).expires).toBe(Date.UTC(2030, 5, 30));
  },
);

test.each([
  ["expires = 2030-06-30T00:00:00", ':3: "expires" must be a date, or a date and time with its zone'],
  ['expires = "06/07/2030"', "must be a date"],
  ['expires = "2030-02-30"', "must be a date"],
  ['[[seats]]\ninstall = "a"\n[[seats]]\ninstall = "b"\nrevoked = "true"', ':7: "seats.revoked" must be true or false'],
  ['[content]\nexclude = [\n"a",\n"./vault/",\n]', ":6:"],
  ["[content]\nexclude = ['vault\\keys']", "write folders with /"],
  ['[content]\nexclude = ["*.{key,p12}"]', "list each name"],
  ['[content]\nexclude = "vault/"', "must be a list"],
  ["[budget]\ntokens_per_day = -1", "at least 0"],
  ["[budget]\ntoken_per_day = 1", 'nearest known key is "tokens_per_day"'],
])("%s is an error", (more, message) => {
  expect(() => parse(more)).toThrow(message);
});

test("what is signed is DSSE's own example", () => {
  const encoded = signedBytes("http://example.com/HelloWorld", Buffer.from("hello world"));
  expect(String(encoded)).toBe("DSSEv1 29 http://example.com/HelloWorld 11 hello world");
});

test("the published schemas are current, and judge a file as Garrison does", () => {
  for (const [path, text] of Object.entries(jsonSchemas()))
    expect(readFileSync(path, "utf8"), "run npm run schemas").toBe(text);
  const valid = new Ajv().compile(JSON.parse(readFileSync("schemas/policy.schema.json", "utf8")));
  expect(valid({ name: "a", version: 1, expires: "2030-01-01", content: { exclude: ["vault/"] } })).toBe(true);
  expect(valid({ name: "a", version: 1 })).toBe(true);
  expect(valid({ name: "a", version: 1, content: { exclusoins: [] } })).toBe(false);
});
