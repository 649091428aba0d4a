import { expect, test } from "vitest";
import { DENY_ALL, providerConfig, startRig } from "../../../support/rig.ts";

const chunk = 'data: {"choices":[{"delta":{"content":"Half"}}]}\n\n';

test.each([
  ["an error after HTTP 200", [chunk, 'data: {"error":{"message":"overloaded"}}\n\n']],
  ["a stream cut short", [chunk]],
])("%s fails the turn, and is not asked for again", async (_name, raw) => {
  const { rig, model, session } = await startRig();
  model.queue({ raw });
  expect((await session.prompt()).error).toMatchObject({ code: -32024, data: { reason: expect.any(String) } });
  expect(model.requests).toHaveLength(1);
  expect(rig.trail("turn")).toMatchObject([{ outcome: "failed", estimated: true }]);
  expect((await session.prompt()).result.stopReason).toBe("end_turn");
});

test("a server error is tried three times, and a client error once", async () => {
  const { model, session } = await startRig();
  model.answer({ status: 503 });
  expect((await session.prompt()).error.data.retryable).toBe(true);
  expect(model.requests).toHaveLength(3);
  model.answer({ status: 400 });
  expect((await session.prompt()).error.data.retryable).toBe(false);
  expect(model.requests).toHaveLength(4);
});

test("a turn waits out Retry-After and then goes on", async () => {
  const { model, session } = await startRig();
  model.queue({ status: 429, headers: { "retry-after": "1" } });
  expect((await session.prompt()).result.stopReason).toBe("end_turn");
  expect(session.client.said("agent_thought_chunk")).toContain("waiting 1 s");
  expect(session.client.said()).toBe("ok");
});

test.each([
  ["seconds", () => "3600"],
  ["a date", () => new Date(Date.now() + 3_600_000).toUTCString()],
])("Retry-After in %s holds every request, and a waiting turn can be cancelled", async (_name, value) => {
  const { rig, model, session } = await startRig();
  model.queue({ status: 429, headers: { "retry-after": value() } });
  expect(await session.complete()).toMatchObject({ outcome: "failed", completion: "" });
  expect(await session.complete({ prefix: "b" })).toMatchObject({ reason: expect.stringContaining("none was sent") });
  const turn = session.prompt();
  await session.client.waitForUpdate("agent_thought_chunk");
  session.cancel();
  expect((await turn).result.stopReason).toBe("cancelled");
  expect(model.requests).toHaveLength(1);
  expect((await rig.status()).providers[0].heldUntil).toBeDefined();
});

test("a retry crosses the gates again", async () => {
  const { rig, model, session } = await startRig();
  model.queue(async () => {
    await rig.install(DENY_ALL);
    return { status: 503 };
  });
  expect((await session.prompt()).error.code).toBe(-32016);
  expect(model.requests).toHaveLength(1);
  expect(rig.trail("turn")).toMatchObject([{ outcome: "refused" }]);
});

test("the user is warned of a server that cuts prompts once in a turn, and told the setting", async () => {
  const { rig, model, session } = await startRig();
  const long = "const value = compute(1, 2);\n".repeat(1100);
  model.queue({ usage: { input: 8000, output: 1 } });
  await session.prompt(long);
  expect(session.client.said()).toBe("ok");

  model.answer({ usage: { input: 2048, output: 1 } });
  await session.prompt();
  expect(session.client.said()).toMatch(/seems to cut prompts.*2048.*OLLAMA_CONTEXT_LENGTH.*context_tokens/);
  const modern = await rig.session({ client: await rig.connect({ session: { notices: {} } }) });
  model.queue({
    text: "",
    calls: [{ name: "list_directory", arguments: { path: "." } }],
    usage: { input: 2048, output: 1 },
  });
  await modern.prompt(long);
  expect(modern.client.updates("tool_call")).toHaveLength(1);
  expect(modern.client.updates("notice")).toMatchObject([{ severity: "warning" }]);
  expect(modern.client.said()).toBe("ok");
  await modern.prompt();
  expect(modern.client.updates("notice")).toHaveLength(2);
});

test.each([
  [4096, 12_000, true],
  [3000, 16_000, true],
  [4096, 5000, false],
  [5000, 16_000, false],
])("a server that reads %i tokens of a prompt of %i bytes seems to cut it: %s", async (input, bytes, cut) => {
  const { model, session } = await startRig();
  model.answer({ usage: { input, output: 1 } });
  await session.prompt("word ".repeat(bytes / 5));
  expect(session.client.said().includes("OLLAMA_CONTEXT_LENGTH")).toBe(cut);
});

test("a prompt past context_tokens is not sent, and does not spoil the session", async () => {
  const { model, session } = await startRig({ config: (url) => providerConfig(url, "context_tokens = 8000") });
  expect((await session.prompt("word ".repeat(20_000))).error.message).toContain("context_tokens");
  expect(model.requests).toEqual([]);
  expect((await session.prompt()).result.stopReason).toBe("end_turn");
});
