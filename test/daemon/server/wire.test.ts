import { expect, test } from "vitest";
import { acpViolations } from "../../support/acp-schema.ts";
import { startRig } from "../../support/rig.ts";

const request = (fields) => `${JSON.stringify({ jsonrpc: "2.0", id: "x", ...fields })}\n`;

test.each([
  ["broken JSON", "{nope\n", -32700, null],
  ["bytes that are not UTF-8", Buffer.from([0x22, 0xff, 0x22, 0x0a]), -32700, null],
  ["a batch", `[${request({ method: "initialize" }).trim()}]\n`, -32600, null],
  ["a bare value", "null\n", -32600, null],
  ["no version", '{"id":"x","method":"initialize"}\n', -32600, "x"],
  ["no method", request({}), -32600, "x"],
  ["a method that is a number", request({ method: 7 }), -32600, "x"],
  ["an id that is an object", request({ id: {}, method: "initialize" }), -32600, null],
  ["params that are text", request({ method: "initialize", params: "a" }), -32600, "x"],
  ["params by position", request({ method: "session/list", params: [{}] }), -32602, "x"],
  ["an unknown method", request({ method: "constructor" }), -32601, "x"],
  ["a missing param", request({ method: "_garrison/complete", params: { sessionId: "s" } }), -32602, "x"],
  ["a relative cwd", request({ method: "session/new", params: { cwd: "src", mcpServers: [] } }), -32602, "x"],
  ["deep nesting", `${"[".repeat(1e6)}${"]".repeat(1e6)}\n`, -32600, null],
])("%s gets its error, and the connection carries on", async (_name, line, code, id) => {
  const { session } = await startRig();
  session.client.write(line);
  expect(await session.client.waitFor(({ error }) => error)).toMatchObject({ id, error: { code } });
  expect(await session.complete()).toMatchObject({ outcome: "served" });
});

test("a line is refused as soon as it passes 8 MiB, once, and other clients never notice", async () => {
  const { rig, session } = await startRig();
  session.client.write(Buffer.alloc(8 * 1024 * 1024 + 1, "x"));
  expect((await session.client.waitFor(({ error }) => error)).error).toMatchObject({ code: -32600 });
  expect(await (await rig.session()).complete()).toMatchObject({ outcome: "served" });
  session.client.write(`${"x".repeat(9e6)}\n`);
  expect(await session.complete({ prefix: "y".repeat(8e6) })).toMatchObject({ outcome: "served" });
  expect(session.client.received.filter(({ error }) => error)).toHaveLength(1);
});

test("blank lines, stray responses and unknown notifications get no answer", async () => {
  const { rig, model, session } = await startRig();
  await session.client.waitForUpdate("available_commands_update");
  const before = session.client.received.length;
  const params = { sessionId: session.id, prefix: "a", suffix: "" };
  session.client.write('\n \r\n{"jsonrpc":"2.0","id":99,"result":1}\n{"jsonrpc":"2.0","method":"$/cancelRequest"}\n');
  session.client.write(request({ id: undefined, method: "_garrison/complete", params }));
  session.client.write(request({ id: undefined, method: "session/cancel", params: {} }));
  await session.client.call("_garrison/status");
  expect(session.client.received).toHaveLength(before + 1);
  expect(model.requests).toEqual([]);
  expect(rig.trail()).toHaveLength(1);
});

test("requests that share an id, or have a null one, are each answered", async () => {
  const { session } = await startRig();
  const ids = ["7", "7", 0, null];
  session.client.write(ids.map((id) => request({ id, method: "_garrison/policy/show" })).join(""));
  await session.client.waitFor(({ id }) => id === null);
  expect(
    session.client.received
      .filter(({ method }) => !method)
      .slice(-4)
      .map(({ id }) => id),
  ).toEqual(ids);
});

test("initialize comes first, and answers any version with 1", async () => {
  const { rig } = await startRig();
  const client = await rig.dial();
  expect((await client.ask("_garrison/status", {})).error.code).toBe(-32010);
  expect(await client.call("initialize", { protocolVersion: 99 })).toMatchObject({
    protocolVersion: 1,
    agentCapabilities: { loadSession: true, sessionCapabilities: { list: {} } },
  });
});

test("a client that has finished sending still gets every answer", async () => {
  const { model, session } = await startRig();
  const turn = session.prompt();
  const completion = session.complete();
  session.client.end();
  expect((await turn).result.stopReason).toBe("end_turn");
  expect((await completion).outcome).toBe("served");
  await session.client.closed;
  expect(model.requests).toHaveLength(2);
});

test("a client that vanishes has its model calls aborted", async () => {
  const { rig, model, session } = await startRig();
  model.answer({ hang: true });
  session.prompt().catch(() => {});
  const [call] = await model.waitForRequests(1);
  session.client.destroy();
  await call.aborted;
  const again = await rig.session({ load: session.id });
  expect(again.opened._meta.garrison.interruptedTurn).toBeUndefined();
  expect(rig.trail("turn")).toMatchObject([{ outcome: "cancelled" }]);
});

test("the schema check that every test relies on does reject a wrong message", () => {
  expect(acpViolations({ jsonrpc: "2.0", id: 1, result: { stopReason: "done" } }, "session/prompt")).toHaveLength(1);
  expect(acpViolations({ jsonrpc: "2.0", method: "session/update", params: { sessionId: "s" } })).toHaveLength(1);
});

test("a read of many lines is answered whole and in order, also after a half-close", async () => {
  const { rig } = await startRig();
  const flooder = await rig.dial();
  const errors = () => flooder.received.filter(({ error }) => error?.code === -32700).length;
  flooder.write("x\n".repeat(20_000) + request({ method: "initialize", params: { protocolVersion: 1 } }));
  flooder.end();
  await flooder.closed;
  expect([errors(), flooder.received.at(-1).id]).toEqual([20_000, "x"]);
});
