import { once } from "node:events";
import { appendFileSync, cpSync, existsSync, symlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { GarrisonClient } from "../../clients/sdk/client.ts";
import { DaemonRequests } from "../../clients/sdk/reconnect/open-requests.ts";
import { markRestart } from "../../clients/sdk/reconnect/restart-mark.ts";
import { awaitDaemon } from "../../clients/sdk/reconnect/wire.ts";
import { NoDaemon } from "../../clients/sdk/socket.ts";
import { call, calling, results } from "../support/agent.ts";
import { answerTo } from "../support/commands.ts";
import { makeRig } from "../support/rig.ts";
import { WireClient } from "../support/wire-client.ts";

async function connect(rig, reconnect = "always") {
  const client = await GarrisonClient.connect({ env: rig.env, executable: resolve("dist/garrison.js"), reconnect });
  onTestFinished(() => client.close());
  return { client, sessionId: await client.newSession(rig.project) };
}

const prompts = ({ raw }) => JSON.parse(raw).messages.flatMap(({ role, content }) => (role === "user" ? content : []));

test("an editor's agent outlives restarts, between turns and during one, and is shown nothing twice", async () => {
  const rig = await makeRig();
  const child = rig.spawn(["acp"]);
  const client = await new WireClient(child.stdout, child.stdin).initialize();
  const session = await rig.session({ client });
  rig.model.queue("One.", { hang: true }, "Two.");
  await session.prompt("FIRST");
  await rig.cli("restart");
  const turn = session.prompt("SECOND");
  await rig.model.waitForRequests(2);
  const { json } = await rig.cli("restart", "--json");
  expect((await turn).result.stopReason).toBe("end_turn");
  expect(prompts(rig.model.requests[2]).join()).toMatch(/FIRST.*SECOND/s);
  expect(client.said()).toBe("One.\n\n[Garrison] Garrison was restarted, and the turn goes on.\n\nTwo.");
  expect((await client.call("_garrison/status")).pid).toBe(json.pid);
  const loaded = await rig.session({ load: session.id });
  expect(loaded.client.said("user_message_chunk")).toBe("FIRSTSECOND");
  expect(loaded.client.said()).toBe(client.said());
  client.end();
  expect(await once(child, "exit")).toEqual([0, null]);
});

test("a restart withdraws an open question, and the model is asked to go on, not to start again", async () => {
  const rig = await makeRig();
  const { client, sessionId } = await connect(rig);
  const write = (path) => calling(call("write_file", { path, content: "x" }));
  rig.model.queue(write("first"), write("a"), write("b"), "Done.");
  const questions = [];
  const onPermission = ({ toolCall }, signal) =>
    toolCall.title === "Create first" ? "allow_once" : new Promise((answer) => questions.push({ answer, signal }));
  const turn = client.prompt(sessionId, "WRITE", { onPermission });
  await vi.waitUntil(() => questions.length === 1, 30_000);
  await rig.cli("restart");
  await vi.waitUntil(() => questions.length === 2, 30_000);
  expect(questions.map(({ signal }) => signal.aborted)).toEqual([true, false]);
  questions[0].answer("reject_once");
  questions[1].answer("allow_once");
  expect((await turn).stopReason).toBe("end_turn");
  expect(["a", "b"].map((name) => existsSync(join(rig.project, name)))).toEqual([false, true]);
  expect(prompts(rig.model.requests[2]).join()).toMatch(/^(?!.*WRITE.*WRITE).*WRITE.*Go on from where/s);
  expect(results(rig.model)[1]).toMatch(/did not run\. Make it again/);

  const loaded = await rig.session({ load: sessionId });
  expect(loaded.client.said("user_message_chunk")).toBe("WRITE");
  expect(loaded.client.said().trim()).toBe("[Garrison] Garrison was restarted, and the turn goes on.\n\nDone.");
  expect(await answerTo(loaded, "/undo")).toBe(
    "Undone, from the turn `WRITE`:\n\n- `first` is removed.\n- `b` is removed.",
  );
});

test("a late answer to one daemon never reaches the next, which counts from 0 again", () => {
  const asked = new DaemonRequests();
  const old = asked.toClient({ id: 0, method: "session/request_permission" });
  asked.withdraw();
  const fresh = asked.toClient({ id: 0, method: "session/request_permission" });
  expect([asked.toDaemon(old.id), asked.toDaemon(fresh.id)]).toEqual([undefined, 0]);
});

test("a stop ends the turn and starts no daemon, until the next prompt does", async () => {
  const rig = await makeRig();
  const { client, sessionId } = await connect(rig);
  rig.model.queue({ text: ["Half"], hang: true });
  const turn = client.prompt(sessionId, "FIRST");
  await rig.model.waitForRequests(1);
  await rig.cli("stop");
  expect((await turn).stopReason).toBe("cancelled");
  expect((await rig.cli("status")).code).toBe(2);
  expect((await client.prompt(sessionId, "SECOND")).stopReason).toBe("end_turn");
  expect(rig.model.requests).toHaveLength(2);
});

test("under another Node, restart names the cause and the fix, and leaves the working daemon alone", async () => {
  const rig = await makeRig();
  const daemon = await rig.serve();
  const failure = 'Object.assign(new Error("compiled using NODE_MODULE_VERSION 108"), { code: "ERR_DLOPEN_FAILED" })';
  rig.env.NODE_OPTIONS = `--require ${rig.write("other-node.cjs", `process.dlopen = () => { throw ${failure}; };`)}`;
  const stderr = expect.stringContaining(
    `another version of Node than this one, ${process.version}. Run \`cd ${resolve(".")} && npm rebuild better-sqlite3\``,
  );
  expect(await rig.cli("restart")).toMatchObject({ code: 2, stderr });
  expect((await rig.status()).pid).toBe(daemon.pid);
  await rig.cli("stop");
  expect(await rig.cli("chat", "-m", "Hello")).toMatchObject({ code: 2, stderr });
});

test("a daemon whose files were replaced says so, with the fix", async () => {
  const rig = await makeRig();
  const installed = join(rig.user, "installed");
  cpSync("dist", join(installed, "dist"), { recursive: true });
  for (const name of ["node_modules", "migrations", "package.json"]) symlinkSync(resolve(name), join(installed, name));
  const executable = join(installed, "dist/garrison.js");
  const client = await GarrisonClient.connect({ env: rig.env, executable });
  onTestFinished(() => client.close());
  expect((await rig.cli("status")).stdout).not.toContain("upgraded");
  appendFileSync(executable, "\n");
  expect((await rig.cli("status")).stdout).toContain(
    "upgraded or moved while the daemon was running; run `garrison restart`",
  );
  const session = await rig.session();
  await session.prompt("/help");
  rig.database().exec("UPDATE remarks SET body = 'unreadable'");
  await expect(rig.session({ load: session.id })).rejects.toThrow("upgraded or moved");
});

test("a turn that is cancelled during a restart is not sent again", async () => {
  const rig = await makeRig();
  const { client, sessionId } = await connect(rig);
  rig.model.queue({ hang: true });
  const stop = new AbortController();
  const updates = [];
  const turn = client.prompt(sessionId, "FIRST", { signal: stop.signal, onUpdate: (update) => updates.push(update) });
  await rig.model.waitForRequests(1);
  markRestart(rig.env);
  await rig.cli("stop");
  stop.abort();
  const daemon = await rig.serve();
  expect((await turn).stopReason).toBe("cancelled");
  expect([(await client.status()).pid, rig.model.requests.length]).toEqual([daemon.pid, 1]);
  expect(JSON.stringify(updates)).not.toContain("goes on");
});

test("a turn that a kill ended is not sent to the next daemon, and a client that waits for one starts none", async () => {
  const rig = await makeRig();
  const daemon = await rig.serve();
  const { client, sessionId } = await connect(rig);
  rig.model.queue({ hang: true });
  const turn = client.prompt(sessionId, "FIRST").catch(({ message }) => message);
  await rig.model.waitForRequests(1);
  await daemon.crash();
  const options = { env: rig.env, executable: resolve("dist/garrison.js") };
  await expect(awaitDaemon(options, 0, new AbortController().signal)).rejects.toThrow(NoDaemon);
  await rig.serve();
  expect(await turn).toMatch(/^The daemon stopped before it answered/);
});
