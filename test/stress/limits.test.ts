import { once } from "node:events";
import { expect, test } from "vitest";
import { besiege, line, MIB, until } from "./siege.ts";

test("a message past a limit of size or nesting is refused, and the connection carries on", async () => {
  const { siege, rig } = await besiege();
  const session = await rig.session();
  const { client } = session;
  const wrapped = (json) => `{"jsonrpc":"2.0","id":0,"method":"session/new","params":{"mcpServers":${json}}}\n`;
  for (const [text, reason] of [
    [`${"x".repeat(40 * MIB)}\n`, "8 MiB"],
    [wrapped("[".repeat(4e6) + "]".repeat(4e6)), "nesting"],
    [wrapped("[".repeat(65) + "]".repeat(65)), "nesting"],
    [wrapped(`[${"{},".repeat(2.5e6)}{}]`), "values"],
    [wrapped(`[{"name":"a","command":"a","args":[${"0,".repeat(4e6)}0]}]`), "values"],
    [wrapped(`[${"{},".repeat(9000)}{}]`), "Invalid params"],
  ]) {
    const from = client.received.length;
    client.write(text);
    expect((await client.waitFor(({ error }) => error, from)).error.message).toContain(reason);
  }
  expect((await siege.complete(session)).outcome).toBe("served");
  await siege.holds({ peak: 300 });
});

test("a field past its limit is refused by name", async () => {
  const { siege, rig } = await besiege();
  const { id: sessionId, client } = await rig.session();
  const context = { sessionId, name: "a", description: "", body: "" };
  const commitments = Array.from({ length: 101 }, (_, index) => ({ id: `c${index}`, title: "a" }));
  const servers = Array(65).fill({ name: "a", command: "true", args: [], env: [] });
  for (const [method, params, field] of [
    ["session/new", { cwd: `/${"a".repeat(4096)}` }, "cwd"],
    ["session/new", { cwd: rig.project, mcpServers: servers }, "mcpServers"],
    ["session/new", { cwd: rig.project, mcpServers: [{ name: "a", command: "a".repeat(65_536) }] }, "mcpServers"],
    ["session/prompt", { sessionId, prompt: Array(1001).fill({ type: "text", text: "a" }) }, "prompt"],
    ["_garrison/complete", { sessionId, prefix: "", suffix: "", uri: "a".repeat(16_385) }, "uri"],
    ["_garrison/context/save", { ...context, body: "a".repeat(32_001) }, "body"],
    ["_garrison/context/save", { ...context, routingQuestions: Array(201).fill("a") }, "routingQuestions"],
    ["_garrison/directive/set", { sessionId, commitments }, "commitments"],
    ["_garrison/usage", { days: 3661 }, "days"],
  ]) {
    const from = client.received.length;
    client.write(line("past", method, params));
    const { error } = await client.waitFor(({ id }) => id === "past", from);
    expect(error).toMatchObject({ code: -32602, message: expect.stringContaining(field) });
  }
  for (const policy of [
    "#".repeat(4 * MIB + 1),
    `a = ${"[".repeat(MIB)}`,
    `[${"a.".repeat(20_000)}a]`,
    `seats = [${"0,".repeat(MIB)}]`,
  ])
    expect(await rig.install(policy)).toMatchObject({ installed: false, reason: expect.any(String) });
  await siege.holds();
});

test("the session and the connection past the limit are turned away, until others go", async () => {
  const { siege, rig } = await besiege();
  const opener = await siege.socket();
  const ephemeral = { cwd: rig.project, _meta: { garrison: { ephemeral: true } } };
  const equipped = { ...ephemeral, mcpServers: [{ name: "a", command: "true" }] };
  opener.write(line(0, "initialize", { protocolVersion: 1 }) + line(1, "session/new", equipped).repeat(501));
  opener.end(line(1, "session/new", ephemeral).repeat(19_500));
  const refusals = String(Buffer.concat(await opener.toArray())).match(/\d+ sessions [\w ]*are open/g);
  expect(refusals).toEqual(["500 sessions with MCP servers are open", "20000 sessions are open"]);

  const sockets = [];
  // One at a time, each until it is answered, so that the listener's backlog never fills. The rig holds one more.
  while (sockets.length < 1023) {
    sockets.push(await siege.socket());
    sockets.at(-1).write("?\n");
    await once(sockets.at(-1), "data");
  }
  await once((await siege.socket()).resume(), "close");
  for (const socket of sockets) socket.destroy();
  await until(async () => expect((await rig.status()).sessions.open).toBe(1));
  await siege.holds({ peak: 500 });
});
