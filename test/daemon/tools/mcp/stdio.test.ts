import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { ToolFailure } from "../../../../daemon/conversation/tool.ts";
import { mcpSession, scriptedServer } from "../../../support/mcp-session.ts";
import { never } from "../../../support/remote-model.ts";
import { scratchFolder } from "../../../support/rig.ts";

const PATIENT = { timeout: 20_000 };
const node = (name: string, ...args: string[]) => ({ name, command: process.execPath, args, env: {} });
const reference = (name: string, ...args: string[]) =>
  node(name, resolve(`node_modules/@modelcontextprotocol/server-${name}/dist/index.js`), ...args);

function running(pid: number): boolean {
  try {
    process.kill(pid, 0);
    // In a container, nothing may collect an orphan.
    return !existsSync("/proc/self") || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}

test("works with the reference servers", async () => {
  const folder = scratchFolder();
  writeFileSync(join(folder, "a.txt"), "marker");
  const { call } = mcpSession([reference("everything", "stdio"), reference("filesystem", folder)]);
  expect(await call("mcp__everything__echo", { message: "hi" })).toEqual({ text: "Echo: hi", failed: false });
  expect((await call("mcp__everything__get-tiny-image")).text).toContain("[image image/png: not shown]");
  await expect(call("mcp__everything__echo", { message: 1 })).rejects.toThrow("message must be string");
  expect((await call("mcp__filesystem__read_text_file", { path: join(folder, "a.txt") })).text).toBe("marker");
  expect((await call("mcp__filesystem__read_text_file", { path: join(folder, "none") })).failed).toBe(true);
});

test("pages, bounds what is offered and returned, and logs no content", async () => {
  const { list, call, logged } = mcpSession([
    scriptedServer("s", [
      { name: "noise", behaviour: "noise", description: "d".repeat(5000) },
      { name: "big", properties: { a: { description: "d".repeat(40_000) } } },
      { name: "data", result: { content: [], structuredContent: { a: 1 } } },
      { name: "slow", properties: { a: { type: "string", pattern: "^(a+)+$" } } },
      ...Array.from({ length: 150 }, (_, at) => ({ name: `t${at}` })),
    ]),
  ]);
  const { tools, available } = await list();
  expect(tools).toHaveLength(100);
  expect(tools[0]?.description).toHaveLength(2048);
  expect(tools.map(({ name }) => name)).not.toContain("mcp__s__big");
  expect(available[0]?.leftOut).toMatch(/Only 100.*: big \(s\), t97 \(s\)/);
  expect((await call("mcp__s__data")).text).toBe('{"a":1}');
  await expect(call("mcp__s__slow", { a: `${"a".repeat(60)}!` })).rejects.toThrow("could not be checked");
  expect((await call("mcp__s__noise", { a: "marker".repeat(500_000) })).omittedBytes).toBeGreaterThan(1e6);
  expect(JSON.stringify(logged)).not.toMatch(/marker|noise/);
});

test("a change of tools leaves earlier snapshots alone", async () => {
  const { list, call } = mcpSession([scriptedServer("s", [{ name: "add", behaviour: "add-tool" }])]);
  const before = await list();
  await call("mcp__s__add");
  expect((await call("mcp__s__added", { a: 1 })).text).toBe('{"a":1}');
  expect(before.tools).toHaveLength(1);
});

test("a hang fails the call, and a cancellation is passed on", async () => {
  const calls = join(scratchFolder(), "calls");
  const servers = [scriptedServer("s", [{ name: "hang", behaviour: "hang" }, { name: "ok" }], calls)];
  const abort = new AbortController();
  const { call } = mcpSession(servers);
  const pending = call("mcp__s__hang", {}, abort.signal);
  await expect.poll(() => existsSync(calls), PATIENT).toBe(true);
  abort.abort(new Error("enough"));
  await expect(pending).rejects.toBe(abort.signal.reason);
  await expect.poll(() => readFileSync(calls, "utf8"), PATIENT).toContain("cancelled");
  expect((await call("mcp__s__ok")).failed).toBe(false);
  await expect(mcpSession(servers, { callMs: 50 }).call("mcp__s__hang")).rejects.toThrow("no answer within");
});

test.each([
  ["die", "exited (code 3)"],
  ["flood", "flood"],
  ["flood-line", "too large"],
])("after %s, a server is gone until its back-off ends", async (behaviour, reason) => {
  const { list, call } = mcpSession([scriptedServer("s", [{ name: "t", behaviour }])]);
  await expect(call("mcp__s__t")).rejects.toBeInstanceOf(ToolFailure);
  expect(await list()).toEqual({
    tools: [],
    available: [],
    problems: [{ server: "s", reason: expect.stringContaining(reason) }],
  });
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 30_000 });
  onTestFinished(() => void vi.useRealTimers());
  expect(await list()).toMatchObject({ tools: [{ name: "mcp__s__t" }], problems: [] });
});

test("servers that cannot start are problems, and the wait can be cancelled", async () => {
  const absent = { ...node("absent"), command: join(scratchFolder(), "absent") };
  const good = scriptedServer("s", [{ name: "t" }]);
  const { mcp, list } = mcpSession([absent, good, good]);
  const abort = new AbortController();
  const pending = mcp.tools(() => true, abort.signal);
  abort.abort();
  await expect(pending).rejects.toBe(abort.signal.reason);
  const { tools, problems } = await list();
  expect(tools).toHaveLength(1);
  expect(problems.map(({ reason }) => reason).join()).toMatch(/ENOENT.*same name/);
});

test("a slow start is waited for once, and its tools come when it is ready", async () => {
  const ready = join(scratchFolder(), "ready");
  const slow = { ...scriptedServer("s", [{ name: "t" }]), env: { START_AFTER: ready } };
  const { list } = mcpSession([slow], { startWaitMs: 50 });
  await expect.poll(async () => (await list()).problems[0]?.reason, PATIENT).toContain("still starting");
  writeFileSync(ready, "");
  await expect.poll(list, PATIENT).toMatchObject({ tools: [{ name: "mcp__s__t" }], problems: [] });
});

test.each(["closed", "forbidden"])(
  "a server has only its own variables, and its group ends when it is %s",
  async (how) => {
    const cwd = scratchFolder();
    const server = { ...scriptedServer("s", [{ name: "t", behaviour: "process" }]), env: { OWN: "1" } };
    const { mcp, prepare } = mcpSession([server], { cwd });
    const run = await prepare("mcp__s__t");
    const seen = JSON.parse((await run()).text);
    expect(seen).toMatchObject({ cwd, env: { HOME: cwd, OWN: "1" } });
    expect(seen.env).not.toHaveProperty("PATH");
    if (how === "closed") await mcp.close();
    expect(await mcp.tools(() => how === "closed", never())).toEqual({ tools: [], available: [], problems: [] });
    await expect(run()).rejects.toThrow("It was stopped");
    await expect.poll(() => [seen.pid, seen.child].some(running), PATIENT).toBe(false);
  },
);

test("the group ends when the daemon is killed", async () => {
  const servers = [scriptedServer("s", [{ name: "t", behaviour: "process" }])];
  const script = `import { McpServers } from "./daemon/tools/mcp/index.ts";
    const context = { signal: new AbortController().signal, bounds: { resultBytes: 1 } };
    const mcp = new McpServers({ servers: ${JSON.stringify(servers)}, cwd: "/", env: {}, log: { info() {} }, callMs: 30000 });
    const { tools } = await mcp.tools(() => true, context.signal);
    console.log((await tools[0].prepare({}).run(context)).text);`;
  const daemon = spawn(process.execPath, ["--import", "tsx", "--input-type=module", "-e", script]);
  onTestFinished(() => void daemon.kill("SIGKILL"));
  const { pid, child } = JSON.parse(String(await once(daemon.stdout, "data")));
  expect(running(child)).toBe(true);
  daemon.kill("SIGKILL");
  await expect.poll(() => [pid, child].some(running), PATIENT).toBe(false);
});
