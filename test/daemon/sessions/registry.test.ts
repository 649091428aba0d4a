import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { providerConfig, startRig } from "../../support/rig.ts";

const onlyProject = (url) => `${providerConfig(url)}[workspace]\nroots = ["~/project"]\n`;
const open = async (client, cwd) => (await client.ask("session/new", { cwd, mcpServers: [] })).error?.code;

test("a session opens only under the roots, symlinks resolved", async () => {
  const { rig, session } = await startRig({ config: onlyProject });
  mkdirSync(`${rig.project}-sibling`);
  symlinkSync(rig.user, join(rig.project, "out"));
  symlinkSync(rig.project, join(rig.user, "in"));
  for (const cwd of [rig.user, `${rig.project}-sibling`, `${rig.project}/..`, `${rig.project}/out`, "/no/such/place"]) {
    expect(await open(session.client, cwd), cwd).toBe(-32020);
  }
  expect(await open(session.client, join(rig.user, "in"))).toBeUndefined();
  expect(await open(session.client, join(rig.project, "missing"))).toBe(-32602);
  expect(await open(session.client, rig.write("file", ""))).toBe(-32602);
});

test("a stored session does not load once its root is no longer approved", async () => {
  const { rig } = await startRig();
  const { id } = await rig.session({ cwd: rig.user });
  rig.configure(onlyProject(rig.model.url));
  await rig.restart();
  await expect(rig.session({ load: id, cwd: rig.user })).rejects.toMatchObject({ code: -32020 });
  await expect(rig.session({ load: id })).rejects.toMatchObject({ code: -32020 });
});

test("a foreign session and an unknown one get the same error", async () => {
  const { rig, model, session } = await startRig();
  const other = await rig.session();
  const foreign = await other.complete({ sessionId: session.id });
  expect(foreign.error.code).toBe(-32002);
  expect(await other.complete({ sessionId: "nope" })).toEqual(foreign);
  const prompt = { sessionId: session.id, prompt: [{ type: "text", text: "Hi" }] };
  expect((await other.client.ask("session/prompt", prompt)).error).toEqual(foreign.error);
  await expect(rig.session({ load: "nope" })).rejects.toMatchObject({ code: -32002 });
  expect(model.requests).toEqual([]);
});

test("loading moves a session to the new connection, but not in the middle of a turn", async () => {
  const { rig, model, session } = await startRig();
  model.queue({ hang: true });
  const turn = session.prompt();
  await model.waitForRequests(1);
  const stranger = await rig.connect();
  stranger.notify("session/cancel", { sessionId: session.id });
  await expect(rig.session({ client: stranger, load: session.id })).rejects.toMatchObject({ code: -32013 });
  expect((await rig.status()).sessions.running).toBe(1);
  session.cancel();
  await turn;

  const taken = await rig.session({ load: session.id });
  expect((await taken.complete()).outcome).toBe("served");
  expect((await session.complete()).error.code).toBe(-32002);
});

test("session/close lets go of a session, which can be loaded again", async () => {
  const { rig, session } = await startRig();
  await session.client.call("session/close", { sessionId: session.id });
  expect((await session.complete()).error.code).toBe(-32002);
  expect((await (await rig.session({ load: session.id })).complete()).outcome).toBe("served");
});

test("session/list pages through every session, filters by cwd, and leaves out ephemeral ones", async () => {
  const { rig, session } = await startRig();
  const { client } = session;
  for (let made = 0; made < 120; made++) await rig.session({ client, cwd: rig.user });
  await client.call("session/new", { cwd: rig.project, mcpServers: [], _meta: { garrison: { ephemeral: true } } });
  await session.prompt("Fix the\nbilling job");

  const first = await client.call("session/list");
  const second = await client.call("session/list", { cursor: first.nextCursor });
  expect(new Set([...first.sessions, ...second.sessions].map(({ sessionId }) => sessionId)).size).toBe(121);
  expect(second.nextCursor).toBeUndefined();
  expect((await client.call("session/list", { cwd: rig.project })).sessions).toMatchObject([
    { sessionId: session.id, cwd: rig.project, title: "Fix the billing job" },
  ]);
});

test("a folder that cannot be followed has no sessions", async () => {
  const { rig } = await startRig();
  expect((await rig.call("session/list", { cwd: rig.project + "/m".repeat(100) })).sessions).toEqual([]);
});
