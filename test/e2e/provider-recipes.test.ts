import { readFileSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { call, calling } from "../support/agent.ts";
import { wireOf } from "../support/provider-wire.ts";
import { blocksOf } from "../support/recipe.ts";
import { makeRig, startRig } from "../support/rig.ts";
import { anthropic, gemini, openai } from "../support/vendors/index.ts";
import { startVendor } from "../support/vendors/vendor.ts";

const recipes = blocksOf("docs/providers.md", {
  language: "toml",
  section: "## Recipes",
  until: "## What Garrison sends",
}).map((text) => {
  const url = new URL(/base_url = "(.*)"/.exec(text)[1]);
  return [url.host, url, text];
});

test.each(recipes)(
  "the recipe for %s takes a turn with a tool, at its path and with its key",
  async (_host, url, text) => {
    const variable = /api_key_env = "(.*)"/.exec(text)?.[1] ?? "UNUSED";
    const local = (mock) =>
      text
        .replaceAll(/https:\/\/[^/"]+/g, new URL(mock).origin)
        .replace(/api_key_command = .*/, `api_key_command = ${JSON.stringify([process.execPath, "-p", "'KEY'"])}`);
    expect(local("http://127.0.0.1:1").match(/\w+:\/\/[^/"]+/g)).toEqual(["http://127.0.0.1:1"]);
    const { rig, model } = await startRig({ config: local, env: { [variable]: "KEY" } });
    rig.write(join(dirname(rig.paths.config), "company.headers"), "X-Team: a");
    const dialect = text.includes('["responses"') ? "responses" : text.includes('"anthropic"') ? "messages" : "chat";
    const usage = { input: 10, output: 5, read: 0, write: 0 };
    const reply = (answer) => ({ raw: wireOf(dialect, { ...answer, usage }).events });
    model.queue(reply({ calls: [{ name: "list_directory", args: {} }] }), reply({ text: "ok" }));
    expect((await (await rig.session()).prompt()).result.stopReason).toBe("end_turn");
    const { path, headers } = model.requests[1];
    expect(path.replace(/\/(chat\/completions|responses|messages)$/, "")).toBe(url.pathname);
    const header =
      /api_key_header = "(.*)"/.exec(text)?.[1] ?? (text.includes('"anthropic"') ? "x-api-key" : "authorization");
    expect(headers[header]).toBe(header === "authorization" ? "Bearer KEY" : "KEY");
  },
);

test.each([
  ["openai", openai, "gpt-6-luna", "gpt-6-luna"],
  ["anthropic", anthropic, "claude-haiku-5-5", "claude-haiku-5-5"],
  ["gemini", gemini, "gemini-3.5-flash-lite", "gemini-3.8-flash"],
])("init's models for %s pass doctor and take a turn, under the starter policy", async (type, vendor, quick, able) => {
  const mock = await startVendor(vendor);
  const rig = await makeRig({ model: mock.model, env: { [`${type.toUpperCase()}_API_KEY`]: "key" } });
  rmSync(rig.paths.config);
  const { policy } = (await rig.cli("init", "--provider", type, "--base-url", mock.model.url, "--json")).json;
  for (const [, url] of readFileSync(rig.paths.config, "utf8").matchAll(/^base_url = "(.*)"/gm))
    expect(new URL(url).origin).toBe(new URL(mock.model.url).origin);
  expect((await rig.cli("policy", "install", policy.path)).code).toBe(0);
  rig.write("a.txt", "ALPHA");
  const steps = [calling(call("echo", { text: "ready" })), calling(call("read_file", { path: "a.txt" }))];
  mock.script = ({ body }) => (body.tools && steps.shift()) || { text: "ok" };

  const { checks } = (await rig.cli("doctor", "--json")).json;
  expect(checks.slice(-2)).toMatchObject([
    { check: "Completion", state: expect.not.stringMatching("failed") },
    { check: "Tool call", state: "ok", detail: expect.stringContaining("charged") },
  ]);
  expect(await rig.cli("chat", "-m", "Read a.txt")).toMatchObject({ code: 0, stdout: "ok\n" });
  expect(mock.accepted.map(({ body }) => body.model)).toEqual([quick, able, able, able]);
  const { raw, body } = mock.accepted.at(-1);
  expect(raw).toContain("ALPHA");
  expect(body.max_tokens ?? body.max_output_tokens).toBe(16_000);
  expect(mock.rejections.filter((words) => !words.includes("/v1/responses"))).toEqual([]);
});
