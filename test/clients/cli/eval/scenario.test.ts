import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { findScenarios } from "../../../../clients/cli/eval/catalogue.ts";
import { readHost } from "../../../../clients/cli/eval/host.ts";
import { rateOf } from "../../../../clients/cli/eval/wilson.ts";
import { findPlaces } from "../../../../protocol/home.ts";
import { scratchFolder } from "../../../support/rig.ts";

function written(text) {
  const path = join(scratchFolder(), "mine.toml");
  writeFileSync(path, text);
  return path;
}

test("every shipped scenario loads, by default and by its folder, and only once", () => {
  const names = findScenarios([], "scenarios").map(({ name }) => name);
  expect(names).toHaveLength(8);
  expect(findScenarios(["scenarios", "routes-sql"], "scenarios").map(({ name }) => name)).toEqual(names);
  expect(() => findScenarios(["routes"], "scenarios")).toThrow(/no file, folder or shipped scenario.*routes-sql/);
});

test.each([
  ...["../out", "/out", "a/../../out", "a\\b", ".git/config", ""].map((path) => [
    `[files]\n'${path}' = "x"`,
    /mine.toml:3: "files.*inside the workspace/,
  ]),
  ['[files]\na = "x"\n"a/b" = "y"', /:3: "files.a" is both/],
  ['answer = ["x"]', /:2: unknown key "answer". The nearest known key is "answers"/],
  ['[[policy.tools]]\nid = "a"\nmatch = "b"\ndecision = "yes"', /:5: "policy.tools.decision" must be one of/],
  ['[score.directive]\noutcome = "honoured"', /:2: "score.directive" needs a \[directive\]/],
  ['[score.argument]\ntool = "mcp__a__b"\nname = "n"\nvalue = "v"\nmust_ask = false', /:3: .* one of the mock tools/],
])("%j is refused with its line", (text, message) => {
  const path = written(`prompts = ["Hello"]\n${text}\n[score.route]\ntool = "grep"\n`);
  expect(() => findScenarios([path], "scenarios")).toThrow(message);
});

test.each([
  ['[trust]\nkeys = ["acme.pub"]', /has a \[trust\] table.*cannot be installed/],
  ['[workspace]\nroots = ["projects"]', /Set TMPDIR/],
])("a system file with %j is obeyed, and the message says why nothing can run", (text, message) => {
  const env = { GARRISON_HOME: scratchFolder() };
  expect(() => readHost(env, "garrison.js", [], { ...findPlaces(env), systemConfig: written(text) })).toThrow(message);
});

test("intervals are Wilson's", () => {
  expect([rateOf(81, 263), rateOf(0, 20), rateOf(20, 20), rateOf(0, 0)].map(({ interval }) => interval)).toEqual([
    [0.2553, 0.3662],
    [0, 0.1611],
    [0.8389, 1],
    null,
  ]);
});
