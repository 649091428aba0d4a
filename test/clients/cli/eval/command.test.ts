import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { call } from "../../../support/agent.ts";
import { makeCompanyCa } from "../../../support/company-ca.ts";
import { startMockModel } from "../../../support/mock-model.ts";
import { startProxy } from "../../../support/proxy.ts";
import { providerConfig, scratchFolder } from "../../../support/rig.ts";
import { evalRig } from "./scripted.ts";

const scenario = (top) =>
  `${top}\nprompts = ["Hello"]\n[score.argument]\ntool = "grep"\nname = "pattern"\nvalue = "x"\nmust_ask = false\n`;

test("each provider uses its own key, a failure is in no rate, and nothing is left or touched", async () => {
  const config = (url) =>
    `default_provider = "mock"\n${providerConfig(url, 'api_key_file = "key"')}${providerConfig(url, 'api_key_env = "OTHER"').replace("mock", "other")}`;
  const answer = ({ headers }) => (headers.authorization === "Bearer from-file" ? "Done." : { status: 401 });
  const { rig, temp, evaluate } = await evalRig(answer, { config, env: { OTHER: "from-env" } });
  rig.write(`${rig.home}/key`, "from-file\n");
  const { json, code } = await evaluate(
    "directive-fits",
    "--provider",
    "mock",
    "--provider",
    "other",
    "--threshold",
    "0",
  );
  expect(json.results).toMatchObject([
    { provider: "mock", scored: 1, infrastructure: [] },
    { provider: "other", scored: 0, infrastructure: [{ kind: "provider" }] },
  ]);
  expect(json.results[1].checks).toEqual({});
  expect(rig.model.requests.at(-1).headers.authorization).toBe("Bearer from-env");
  expect([code, json.threshold.missed]).toEqual([5, ["directive-fits on other has no scored run."]]);
  expect([readdirSync(temp), readdirSync(rig.home).sort()]).toEqual([[], ["garrison.toml", "key"]]);
});

test("the docs' scenario passes, on a provider behind a proxy and a company CA", async () => {
  const { caFile, tls } = await makeCompanyCa(scratchFolder());
  const proxy = await startProxy();
  onTestFinished(() => proxy.close());
  const script = [call("ask_user", { question: "Where?" }), call("mcp__ops__restart", { region: "eu-west" })];
  const { rig, evaluate } = await evalRig("Done.", {
    model: await startMockModel({ tls }),
    config: (url) => providerConfig(url, `[network]\nca_file = "${caFile}"`),
    env: { HTTPS_PROXY: proxy.url },
  });
  rig.model.queue(...script.map((step) => ({ calls: [step] })));
  rig.write("ours/region.toml", /```toml\n([^`]+)/.exec(readFileSync("docs/eval.md", "utf8"))[1]);
  const { json, code } = await evaluate("ours", "--threshold", "1", "--stage", "enforced");
  expect([code, Object.keys(json.results[0].checks)]).toEqual([0, ["asks-when-it-must", "uses-the-answer"]]);
  expect(proxy.requests[0]).toMatchObject({ method: "CONNECT", target: new URL(rig.model.url).host });
});

test("a timeout and a missing sandbox are infrastructure failures", async () => {
  const { rig, temp, evaluate } = await evalRig({ hang: true }, { env: { PATH: "" } });
  const { json, code } = await evaluate(rig.write("slow.toml", scenario("timeout_secs = 1")), "directive-evidence");
  expect(json.results.map(({ infrastructure }) => infrastructure[0].kind)).toEqual(["timeout", "sandbox"]);
  expect([code, readdirSync(temp)]).toEqual([1, []]);
});

test("Ctrl-C stops the throwaway daemon and removes its folder", async () => {
  const { rig, temp } = await evalRig({ hang: true });
  const child = rig.spawn(["eval", rig.write("mine.toml", scenario(""))]);
  const [request] = await rig.model.waitForRequests(1);
  expect(readdirSync(temp)).toHaveLength(1);
  child.kill("SIGINT");
  const [[code]] = await Promise.all([once(child, "exit"), request.aborted]);
  expect([code, readdirSync(temp)]).toEqual([130, []]);
});

test.each([
  [["--runs", "0"], "--runs must be"],
  [["--threshold", "90"], "--threshold must be"],
  [["--provider", "nope"], "one of: mock"],
])("%j is refused before anything runs", async (args, message) => {
  const { rig } = await evalRig();
  expect(await rig.cli("eval", ...args)).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
  expect(rig.model.requests).toEqual([]);
});
