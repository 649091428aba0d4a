import { expect, test } from "vitest";
import { checkPolicy } from "../../../protocol/policy/checked.ts";
import { policyChanges } from "../../../protocol/policy/diff/index.ts";
import { parsePolicy } from "../../../protocol/policy/parse.ts";

const KEY = `${"A".repeat(43)}=`;
const HUB = `[hub]\nurl = "https://hub.example"\nkeys = ["${KEY}"]\n`;
const TEAM = `${HUB}[[teams]]\nname = "staff"\n`;
const DENY = '[[commands]]\nid = "no-publish"\nmatch = "npm publish"\ndecision = "deny"\n';
const source = (tables) =>
  Buffer.from(
    `name = "acme"\nversion = 1\nexpires = 2099-01-01T00:00:00Z\n[[endpoints]]\nbase_url = "https://llm.example/v1"\nmetered = false\n${tables}`,
  );
const changes = (...sides) => policyChanges(...sides.map((tables) => parsePolicy(source(tables), "policy")));

test.each([
  [`${DENY}exception_secs = 60`, "the policy has no [hub]"],
  [`${HUB}${DENY.replace("deny", "ask")}exception_secs = 60`, "the rule does not deny"],
  [`${HUB}${DENY}exception_secs = 60\nmode = "observe"`, "the rule only observes"],
  [`${HUB}max_extra_usd = 5`, "no budget has usd_per_month"],
  [`${HUB}${DENY}exception_secs = 60`, undefined],
])("policy check warns of what a hub could never give: %#", (tables, why) => {
  expect(checkPolicy(source(tables), "policy").warnings).toEqual(why ? [expect.stringContaining(why)] : []);
});

test.each([
  ["may seat any install", '[[teams]]\nname = "staff"', TEAM],
  ["hub.grant_secs", `${HUB}grant_secs = 60`, HUB],
  ["hub.max_extra_usd", HUB, `${HUB}max_extra_usd = 5`],
  ["may sign grants", HUB, HUB.replace('="]', `=", "${"B".repeat(42)}A="]`)],
  ['group "eng"', TEAM, `${TEAM}groups = ["eng"]`],
  ["pool.usd_per_month", `${TEAM}pool = { usd_per_month = 5 }`, TEAM],
  ["exception_secs", HUB + DENY, `${HUB}${DENY}exception_secs = 60`],
])("policy diff says what loosens, and the reverse tightens: %s", (text, tight, loose) => {
  expect(changes(tight, loose)).toEqual([{ effect: "loosens", text: expect.stringContaining(text) }]);
  expect(changes(loose, tight).map(({ effect }) => effect)).toEqual(["tightens"]);
});

test("policy diff notes a new order of teams with groups", () => {
  const [one, other] = ["a", "b"].map((name) => `[[teams]]\nname = "${name}"\ngroups = ["${name}"]\n`);
  expect(changes(HUB + one + other, HUB + other + one)).toEqual([
    { effect: "other", text: expect.stringContaining("order") },
  ]);
});
