import { expect, test } from "vitest";
import { checkPolicy } from "../../../../protocol/policy/checked.ts";
import { policyChanges } from "../../../../protocol/policy/diff/index.ts";
import { parsePolicy } from "../../../../protocol/policy/parse.ts";
import { COMPANY, INSTALL } from "../../../support/company.ts";

const edited = (from, to) => Buffer.from(COMPANY.replace(from, to));
const parsed = (bytes) => parsePolicy(bytes, "policy.toml");
const ORIGINAL = parsed(Buffer.from(COMPANY));

test.each([
  [
    'match = "npm publish"\ndecision = "deny"',
    'match = "npm publish"\ndecision = "ask"',
    /"release-week" could never.*does not deny/,
  ],
  ['match = "curl"', 'match = "curl"\nexamples = ["wget"]', /repository "payments": The rule "no-curl".*example/],
  [/no-curl/g, "no-publish", /has the id of one for everyone/],
  [
    /$/,
    '[[teams.tools]]\nid = "r"\nmatch = "x"\ndecision = "deny"\n[[exceptions]]\nid = "e"\nrule = "r"\nteam = "staff"\nexpires = 2099-01-01',
    /another team/,
  ],
])("check refuses %s as %j", (from, to, message) => {
  expect(() => checkPolicy(edited(from, to), "policy.toml")).toThrow(message);
});

test.each([
  ["", "", /"staff" has no seat/],
  ["", "", /"payments" shares no endpoint with the team "research"/],
  ['["cloud", "frontier"]', '["cloud"]', /"frontier" could never apply/],
  ["https://frontier.example", "https://cloud.example", /approves the same for everyone/],
  ["2099-02-01", "2020-02-01", /"release-week" expired/],
  [INSTALL, "f".repeat(32), /"debugging" could never apply/],
  [/$/, '[[repositories]]\nid = "idle"\nmatch = "a.example/*"', /"idle" has no rule/],
  [/$/, '[[teams.commands]]\nid = "ok"\nmatch = "npm publish"\ndecision = "allow"', /"ok", which could never apply/],
])("check warns of %s as %j", (from, to, message) => {
  expect(checkPolicy(edited(from, to), "policy.toml").warnings.join("\n")).toMatch(message);
});

test.each([
  ["default = false", "", /frontier.example\/v1 \(any model\) is approved/],
  ['name = "staff"', 'name = "staff"\nendpoints = ["cloud", "onprem", "frontier"]', /team "staff": .*frontier/],
  [
    "tokens_per_day = 50_000",
    "tokens_per_day = 60_000",
    /"contractors": budget.tokens_per_day goes from 50000 to 60000/,
  ],
  ["tokens_per_session = 900_000", "", /to no limit/],
  ['exclude = [".env"]', 'exclude = [".env", "!a/.env"]', /a\/.env is exempt/],
  ["[content]", '[content]\nsecrets = "allow"', /content.secrets goes from redact to allow/],
  [
    'match = "npm publish"',
    'match = "npm publish"\nmode = "observe"',
    /`npm publish` has no rule in force; it had deny/,
  ],
  ['match = "curl"\ndecision = "deny"', 'match = "curl"\ndecision = "ask"', /"payments": The command `curl` asks/],
  ['endpoints = ["onprem"]\nexclude', 'endpoints = ["onprem", "cloud"]\nexclude', /"payments": .*cloud/],
  ["payments/*", "payments/api", /no longer apply to git.acme.example\/payments\/\*/],
  ["2099-02-01", "2099-03-01", /"release-week".*expiry/],
  ['team = "contractors"', 'team = "staff"', /moves from the team "contractors" to the team "staff"/],
  [/$/, `[[seats]]\ninstall = "${"f".repeat(32)}"\nowner = "CI"`, /\(CI\) may work, in no team/],
  [/$/, '[sandbox]\nhosts = ["a.example"]', /may reach a.example/],
  ['id = "cloud"', 'id = "cloud"\nmetered = false', /metered/],
])("%s as %j only loosens, and going back only tightens", (from, to, message) => {
  const changed = parsed(edited(from, to));
  const effects = (changes) => [...new Set(changes.map(({ effect }) => effect))];
  const forth = policyChanges(ORIGINAL, changed);
  expect(forth.map(({ text }) => text).join("\n")).toMatch(message);
  expect([effects(forth), effects(policyChanges(changed, ORIGINAL))]).toEqual([["loosens"], ["tightens"]]);
});

test("a renamed endpoint is no change, a revoked seat tightens, and what cannot be ranked is named", () => {
  const changes = (from, to) => policyChanges(ORIGINAL, parsed(edited(from, to)));
  expect(changes(/id = "cloud"|"cloud",/g, (text) => text.replace("cloud", "hosted"))).toEqual([]);
  expect(changes(/$/, `[[seats]]\ninstall = "${INSTALL.toUpperCase()}"\nrevoked = true`)).toMatchObject([
    { effect: "tightens" },
  ]);
  expect(changes('name = "acme"', 'name = "other"')).toMatchObject([
    { effect: "other", text: expect.stringContaining("name") },
  ]);
});
