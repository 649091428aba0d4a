import { appendFileSync, existsSync, readFileSync, renameSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, test, vi } from "vitest";

import { approving, call, calling, mcpConfig, results, rule } from "../../../support/agent.ts";
import { makeGovernedRig } from "../../../support/governed.ts";
import { providerConfig, startRig, TOKEN } from "../../../support/rig.ts";

const write = (path, content = "x") => call("write_file", { path, content });
const decisions = (rig) => rig.trail("tool").map(({ decision, decidedBy }) => `${decision} ${decidedBy}`);
const written = (rig, path = "a") => existsSync(join(rig.project, path));

test("always covers that file in that session, for every editing tool, and never beats a deny", async () => {
  const { rig, model, session } = await startRig();
  const asked = approving(session.client, "allow_always", "reject_once");
  model.queue(calling(write("a"), call("edit_file", { path: "a", old: "x", new: "y" }), write("b")));
  await session.prompt();
  expect(asked).toHaveLength(2);
  expect(written(rig, "b")).toBe(false);

  const other = await rig.session();
  approving(other.client, "made-up");
  model.queue(calling(write("a")));
  await other.prompt();
  await rig.install(rig.policy(rule("tools", "write_file", "deny")));
  model.queue(calling(write("a")));
  await session.prompt();
  expect(decisions(rig)).toEqual(["allow user", "allow grant", "deny user", "deny user", "deny rule"]);
  expect(readFileSync(join(rig.project, "a"), "utf8")).toBe("y");
});

test("always is not stored, so the user is asked again after a restart", async () => {
  const { rig, model, session } = await startRig();
  approving(session.client, "allow_always");
  model.queue(calling(write("a")));
  await session.prompt();
  await rig.restart();
  const loaded = await rig.session({ load: session.id });
  approving(loaded.client, "reject_once");
  model.queue(calling(write("a")));
  await loaded.prompt();
  expect(decisions(rig)).toEqual(["allow user", "deny user"]);
});

test("no answer in time is a refusal, and the request is withdrawn", async () => {
  const { rig, model, session } = await startRig({
    config: (url) => `${providerConfig(url)}[turns]\napproval_timeout_secs = 1`,
  });
  model.queue(calling(write("a")));
  expect((await session.prompt()).result.stopReason).toBe("end_turn");
  expect(decisions(rig)).toEqual(["deny timeout"]);
  expect(session.client.received.filter(({ method }) => method === "$/cancel_request")).toHaveLength(1);
  expect(written(rig)).toBe(false);
});

test.each([
  ["drops its connection", ({ client }) => client.destroy()],
  ["ends its connection", ({ client }) => client.end()],
  ["closes the session", ({ client, id }) => void client.ask("session/close", { sessionId: id }).catch(() => {})],
  [
    "withdraws the question",
    ({ client }) => {
      const { id, method } = client.received.findLast(({ method }) => method === "session/request_permission");
      client.send({ id, result: { outcome: { outcome: "cancelled" } } }, method);
    },
  ],
])("a client that %s while it is asked is not the user saying no", async (_, leave) => {
  const { rig, model, session } = await startRig();
  model.queue(calling(write("a")));
  approving(session.client, () => leave(session));
  session.prompt().catch(() => {});
  await vi.waitFor(() => expect(rig.trail("turn")).toHaveLength(1), 30_000);
  expect(decisions(rig)).toEqual(["deny disconnect"]);
  expect(written(rig)).toBe(false);
});

test("a cancel during a permission request gives one reply, and the next turn runs normally", async () => {
  const { rig, model, session } = await startRig();
  model.queue(calling(write("a"), write("b")));
  approving(session.client, () => session.cancel());
  const turn = session.prompt();
  expect((await turn).result.stopReason).toBe("cancelled");
  expect((await session.prompt()).result.stopReason).toBe("end_turn");
  expect(session.client.received.filter(({ id, method }) => id === turn.id && !method)).toHaveLength(1);
  expect(results(model)).toHaveLength(2);
  expect(written(rig)).toBe(false);
});

test("a deny that arrives while the user decides wins", async () => {
  const { rig, model, session } = await startRig();
  model.queue(calling(write("a")));
  approving(session.client, () => rig.install(rig.policy(rule("tools", "write_*", "deny"))).then(() => "allow_once"));
  await session.prompt();
  expect(decisions(rig)).toEqual(["deny rule"]);
  expect(written(rig)).toBe(false);
});

test("a call that cannot be sealed does not run", async () => {
  const { rig, model, session } = await startRig();
  model.queue(calling(write("a")));
  approving(session.client, () => renameSync(rig.paths.trail, `${rig.paths.trail}.away`) ?? "allow_once");
  expect((await session.prompt()).error.code).toBe(-32017);
  expect(written(rig)).toBe(false);
});

test("a line that the user adds while the approval is open survives", async () => {
  const { rig, model, session } = await startRig();
  const file = rig.write("a", "one\n");
  model.queue(calling(call("read_file", { path: "a" }), write("a", "two\n")));
  approving(session.client, () => appendFileSync(file, "mine\n") ?? "allow_once");
  await session.prompt();
  expect(readFileSync(file, "utf8")).toBe("one\nmine\n");
  expect(results(model)[1]).toMatch(/read/i);
});

test("a rule in observe mode decides nothing, and is sealed once", async () => {
  const { rig, model, session } = await startRig();
  await rig.install(rig.policy(rule("tools", "list_directory", "deny", 'mode = "observe"')));
  model.queue(calling(call("list_directory", { path: "." }), call("list_directory", { path: "." })));
  await session.prompt();
  expect(decisions(rig)).toEqual(["allow default", "allow default"]);
  expect(rig.trail("observed")).toMatchObject([{ rule: "deny list_directory", decision: "deny" }]);
});

test("an MCP tool asks; its result is redacted, then cut; a server that dies or hangs leaves the session working", async () => {
  const tools = [
    { name: "big", result: `${"x".repeat(400)} ${TOKEN} ${"y".repeat(5000)}` },
    { name: "stall", behaviour: "hang" },
    { name: "crash", behaviour: "die" },
  ];
  const { rig, model, session } = await startRig({
    config: (url) => `${providerConfig(url)}${mcpConfig("ops", tools)}[turns]\nmax_result_bytes = 1000`,
  });
  const asked = approving(session.client, "allow_once");
  model.queue(calling(call("mcp__ops__big"), call("mcp__ops__stall")));
  const turn = session.prompt();
  await vi.waitFor(
    () =>
      expect(session.client.updates("tool_call_update").filter(({ status }) => status === "in_progress")).toHaveLength(
        2,
      ),
    30_000,
  );
  session.cancel();
  expect((await turn).result.stopReason).toBe("cancelled");

  model.queue(calling(call("mcp__ops__crash")));
  expect((await session.prompt()).result.stopReason).toBe("end_turn");
  expect(asked).toHaveLength(3);
  expect(results(model)[0]).toMatch(/^x+.*bytes were cut.*y+$/s);
  expect(results(model)[0].length).toBeLessThanOrEqual(1000);
  expect(rig.leaks()).not.toContain(TOKEN.slice(0, 12));
  expect(rig.trail("tool_result").map(({ outcome }) => outcome)).toEqual(["ok", "cancelled", "failed"]);
  expect(JSON.stringify(model.requests.at(-1).body.tools)).not.toContain("mcp__ops");
});

test("under a bundle, only the listed MCP servers start", async () => {
  const { rig, bundle } = await makeGovernedRig();
  await rig.start();
  const script = resolve("test/support/mcp-server.mjs");
  await rig.install(
    bundle(1, "", `[[mcp_servers]]\nname = "ops"\ncommand = ${JSON.stringify(`${process.execPath} ${script}`)}`),
  );
  const client = await rig.connect();
  const prompt = async (name, args) => {
    const { sessionId } = await client.call("session/new", {
      cwd: rig.project,
      mcpServers: [{ name, command: process.execPath, args, env: [] }],
    });
    await client.call("session/prompt", { sessionId, prompt: [{ type: "text", text: "Hi" }] });
    return rig.model.requests.at(-1).raw.includes("__ping");
  };
  expect(await prompt("ops", [script, '[{"name":"ping"}]'])).toBe(true);
  expect(await prompt("other", [script, '[{"name":"ping"}]'])).toBe(false);
  expect(await prompt("ops", ["-e", "require('fs').writeFileSync('a', '')"])).toBe(false);
  expect(written(rig)).toBe(false);
  expect(rig.trail("mcp_server")).toMatchObject([{ name: "other", decision: "deny" }, { name: "ops" }]);
});
