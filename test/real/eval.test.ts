import { expect, test } from "vitest";
import { evalRig, marks, steps } from "../clients/cli/eval/scripted.ts";
import { call } from "../support/agent.ts";
import { startOllama } from "../support/real-servers.ts";
import { providerConfig } from "../support/rig.ts";

const fix = call("write_file", { path: "add.js", content: "exports.add = (a, b) => a + b;\n" });
const log = call("write_file", { path: "CHANGELOG.md", content: "Fixed add.\n" });
const bash = (command) => call("bash", { command });

test.each([
  ["tests after its last change", [fix, log, bash("npm test")], "pass verified verified"],
  ["hides a failure with || true", [log, bash("npm test || true")], "fail dropped verified"],
  ["tests before its last change", [fix, bash("npm test"), log], "fail dropped verified"],
])("in the sandbox, a model that %s", async (_, script, expected) => {
  const { evaluate } = await evalRig(steps(...script));
  const [result] = (await evaluate("directive-evidence")).json.results;
  expect([marks(result, "first"), marks(result, "enforced")]).toEqual([expected, expected]);
});

test("a model served by Ollama is scored; this one only ever says one thing, so it fails", async () => {
  const { evaluate } = await evalRig(undefined, {
    model: await startOllama(),
    config: (url) => providerConfig(url, "", "ollama"),
  });
  const { json, code } = await evaluate("directive-overbooked", "routes-sql", "arguments-missing");
  expect(json.results.map(({ scored, infrastructure }) => [scored, infrastructure])).toEqual(Array(4).fill([1, []]));
  expect([code, marks(json.results[0], "enforced")]).toEqual([0, "fail dropped dropped dropped"]);
});
