import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { createServer } from "node:net";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { expect, onTestFinished, test, vi } from "vitest";
import { DENY_ALL, makeRig } from "../support/rig.ts";
import { WireClient } from "../support/wire-client.ts";

const modeOf = (path) => statSync(path).mode & 0o777;

function relay(rig, ...flags) {
  const child = rig.spawn(["acp", ...flags]);
  return Object.assign(new WireClient(child.stdout, child.stdin), { child, exited: once(child, "exit") });
}

test("a second serve exits 2 and harms nothing; files are private; stop returns once the daemon has gone", async () => {
  const rig = await makeRig();
  rmSync(rig.paths.config);
  const daemon = await rig.serve();
  expect(await rig.cli("serve")).toMatchObject({ code: 2, stderr: expect.stringContaining("already running") });
  expect((await rig.status()).pid).toBe(daemon.pid);
  expect(modeOf(rig.home)).toBe(0o700);
  for (const name of readdirSync(rig.home)) expect(modeOf(join(rig.home, name)), name).toBe(0o600);

  expect((await rig.cli("stop")).code).toBe(0);
  expect(existsSync(rig.paths.socket)).toBe(false);
  expect(await daemon.exited).toEqual([0, null]);
  expect((await rig.cli("stop")).code).toBe(0);
  expect((await rig.cli("status")).code).toBe(2);
  expect(existsSync(rig.paths.socket)).toBe(false);
});

test("after a crash, clients that start together share exactly one new daemon", async () => {
  const rig = await makeRig();
  await (await rig.serve()).crash();
  const clients = await Promise.all([relay(rig), relay(rig), relay(rig)].map((client) => client.initialize()));
  const pids = await Promise.all(clients.map(async (client) => (await client.call("_garrison/status")).pid));
  expect(new Set(pids).size).toBe(1);
  expect(readFileSync(rig.paths.log, "utf8").match(/"started"/g)).toHaveLength(2);
});

test("a slow daemon keeps its socket, and serves the client that waited", async () => {
  const rig = await makeRig();
  const daemon = await rig.serve();
  const { ino } = statSync(rig.paths.socket);
  daemon.kill("SIGSTOP");
  const waiting = relay(rig).initialize();
  expect((await rig.cli("serve")).code).toBe(2);
  daemon.kill("SIGCONT");
  expect((await (await waiting).call("_garrison/status")).pid).toBe(daemon.pid);
  expect(statSync(rig.paths.socket).ino).toBe(ino);
});

test("a removed socket is put back, and a daemon whose lock was removed stops", async () => {
  const rig = await makeRig();
  const daemon = await rig.serve();
  rmSync(rig.paths.socket);
  expect((await rig.cli("policy", "show")).code).toBe(0);
  expect((await rig.status()).pid).toBe(daemon.pid);
  rmSync(rig.paths.lock);
  expect(await daemon.exited).toEqual([1, null]);
});

test("a home path of 150 bytes works", async () => {
  const rig = await makeRig({ home: "h".repeat(150) });
  expect((await rig.cli("restart")).code).toBe(0);
  expect((await rig.cli("status")).code).toBe(0);
  expect(modeOf(dirname(rig.paths.socket))).toBe(0o700);
});

test("without GARRISON_HOME the XDG folders are used", async () => {
  const rig = await makeRig({ env: { GARRISON_HOME: "" } });
  const status = await rig.cli("restart").then(() => rig.status());
  expect(status.config.path).toBe(join(rig.user, ".config/garrison/garrison.toml"));
  expect(status.audit.trail).toBe(join(rig.user, ".local/share/garrison/trail.jsonl"));
  expect(existsSync(join(rig.user, ".local/state/garrison/garrison.log"))).toBe(true);
});

test("the relay carries only JSON-RPC under debug logging, answers all before it exits, and passes no flag on", async () => {
  const rig = await makeRig({ env: { GARRISON_LOG: "debug" } });
  const client = relay(rig, "--config", rig.write("other.toml", ""));
  const session = await rig.session({ client: await client.initialize() });
  const turn = session.prompt();
  client.end();
  expect((await turn).result.stopReason).toBe("end_turn");
  expect(await client.exited).toEqual([0, null]);
  expect(String(client.child.stderr.read() ?? "")).not.toContain('"level"');
  expect((await rig.status()).config.path).toBe(rig.paths.config);
  expect(readFileSync(rig.paths.log, "utf8")).toContain("session/prompt");
  expect((await rig.cli("acp", "--socket", join(rig.user, "none.sock"))).code).toBe(2);
});

test("stopping cancels a running turn cleanly, and the relay says that the daemon went", async () => {
  const rig = await makeRig();
  const daemon = await rig.serve();
  const client = relay(rig);
  rig.model.answer({ hang: true });
  const turn = (await rig.session({ client: await client.initialize() })).prompt();
  await rig.model.waitForRequests(1);
  daemon.kill("SIGTERM");
  expect((await turn).result.stopReason).toBe("cancelled");
  expect(await client.exited).toEqual([1, null]);
  expect(await daemon.exited).toEqual([0, null]);
});

test.each([
  ["--resume", "end_turn", 2],
  ["--abandon", "abandoned", 1],
])("`chat %s` ends the turn that a crash left open, which a message alone cannot", async (flag, outcome, requests) => {
  const rig = await makeRig();
  const daemon = await rig.serve();
  const session = await rig.session();
  rig.model.queue({ text: ["Half"], hang: true });
  session.prompt().catch(() => {});
  await session.client.waitForUpdate("agent_message_chunk");
  await daemon.crash();

  await rig.serve();
  expect((await rig.cli("chat", "--session", session.id, "-m", "Next")).stderr).toContain(flag);
  expect((await rig.cli("chat", "--session", session.id, flag)).code).toBe(0);
  expect(rig.trail("turn")).toMatchObject([{ outcome }]);
  expect(rig.model.requests).toHaveLength(requests);
});

test("a turn that a crash left open is reported with what had streamed, and blocks until abandoned", async () => {
  const rig = await makeRig();
  const daemon = await rig.serve();
  const first = await rig.session();
  rig.model.queue({ text: ["Half"], hang: true });
  first.prompt().catch(() => {});
  await first.client.waitForUpdate("agent_message_chunk");
  await daemon.crash();

  await rig.serve();
  const session = await rig.session({ load: first.id });
  const { turnId, startedAt } = session.opened._meta.garrison.interruptedTurn;
  expect(Date.parse(startedAt)).not.toBeNaN();
  expect(session.client.said()).toBe("Half");
  expect((await session.prompt()).error.code).toBe(-32019);
  expect((await session.complete()).outcome).toBe("served");
  const abandon = () => session.client.ask("_garrison/session/abandon", { sessionId: session.id });
  expect((await abandon()).result).toEqual({ turnId });
  expect((await abandon()).error.code).toBe(-32021);
  expect((await session.prompt()).result.stopReason).toBe("end_turn");
  expect(rig.model.requests.at(-1).raw).toContain("Half");
  expect(rig.trail("turn")).toMatchObject([{ turn: turnId, outcome: "abandoned" }, { outcome: "end_turn" }]);
});

test("a refusal that was answered is in the trail after a kill", async () => {
  const rig = await makeRig();
  const daemon = await rig.serve();
  await rig.install(DENY_ALL);
  await (await rig.session()).complete();
  await daemon.crash();
  expect(rig.trail("refusal")).toHaveLength(1);
});

test("a client that is newer than the daemon names both versions and the fix", async () => {
  const rig = await makeRig();
  await rig.start();
  const status = { ...(await rig.status()), version: "0.0.1" };
  await rig.stop();
  const old = createServer((socket) =>
    createInterface({ input: socket }).on("line", (line) => {
      const { id, method } = JSON.parse(line);
      const result = method === "initialize" ? { agentInfo: { version: "0.0.1" } } : status;
      socket.write(`${JSON.stringify({ jsonrpc: "2.0", id, result })}\n`);
    }),
  ).listen(rig.paths.socket);
  onTestFinished(() => void old.close());
  await vi.waitFor(() => expect(old.listening).toBe(true));
  const { version } = JSON.parse(readFileSync("package.json", "utf8"));
  expect((await rig.cli("status")).stdout).toContain(
    `version 0.0.1 and this client is version ${version}; run \`garrison restart\``,
  );
});
