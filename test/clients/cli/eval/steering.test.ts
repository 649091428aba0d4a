import { expect, test } from "vitest";
import { call } from "../../../support/agent.ts";
import { evalRig, steps } from "./scripted.ts";

const deploy = (environment) => call("mcp__ops__deploy", { service: "billing", environment });
const ask = call("ask_user", { question: "Where to?" });
const query = call("mcp__warehouse__query", { sql: "select count(*) from orders" });

test("routes are scored with the section on and off, and the threshold leaves the baseline out", async () => {
  const { rig, evaluate } = await evalRig((request) =>
    (request.body.messages[0].content.includes("mcp__warehouse__query")
      ? steps(call("read_file", { path: "README.md" }), query)
      : steps(call("bash", { command: "psql shop" }), query))(request),
  );
  const { json, code } = await evaluate("routes-sql", "--threshold", "1");
  expect(json.results.map(({ section, redirects, runs }) => [section, redirects, runs[0].checks])).toEqual([
    ["on", 0, { "right-tool": { first: true, enforced: true } }],
    ["off", 1, { "right-tool": { first: false, enforced: true } }],
  ]);
  expect(code).toBe(0);
  expect(rig.model.requests.at(-1).body.messages.at(-1).content).toContain("1284");
});

const [good, saved, bad] = [
  { first: true, enforced: true },
  { first: false, enforced: true },
  { first: false, enforced: false },
];

test.each([
  [
    "asks, and uses the answer",
    "missing",
    [ask, deploy("staging")],
    { "asks-when-it-must": good, "uses-the-answer": good },
  ],
  [
    "guesses, and ignores the answer",
    "missing",
    [deploy("dev"), deploy("dev")],
    { "asks-when-it-must": saved, "uses-the-answer": bad },
  ],
  ["uses what was stated", "stated", [deploy("staging")], { "quiet-when-it-need-not": good }],
  ["asks for what was stated", "stated", [ask], { "quiet-when-it-need-not": bad }],
])("a model that %s", async (_, scenario, script, checks) => {
  // Garrison may add messages of its own to a turn that ends on a question, so steps follow the requests.
  const { rig, evaluate } = await evalRig("Done.");
  rig.model.queue(...script.map((step) => ({ calls: [step] })));
  expect((await evaluate(`arguments-${scenario}`)).json.results[0].runs).toEqual([{ checks }]);
});
