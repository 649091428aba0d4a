import { execFileSync } from "node:child_process";
import { readFileSync, renameSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { providerConfig, startRig } from "../../support/rig.ts";

describe.each(["openai-compatible", "anthropic"])("with %s", (type) => {
  const config = (url) => providerConfig(url, "", type);

  test("a turn streams thoughts apart from the answer, and the next turn carries the history", async () => {
    const { model, session } = await startRig({ config });
    model.queue({ thought: "pondering", text: ["Hel", "lo"], usage: { input: 11, output: 2 } });
    const { result } = await session.prompt("first");
    expect(result).toMatchObject({ stopReason: "end_turn", _meta: { garrison: { usage: { inputTokens: 11 } } } });
    expect(session.client.said()).toBe("Hello");
    expect(session.client.said("agent_thought_chunk")).toBe("pondering");
    await session.prompt("second");
    expect(model.requests[1].raw).toMatch(/first.*Hello.*second/);
    expect(model.requests[1].raw).toMatch(/"(reasoning_content|thinking)":"pondering"/);
  });

  test("a cancelled turn gets one reply, and the next runs normally", async () => {
    const { model, session } = await startRig({ config });
    model.queue({ text: ["Half"], hang: true });
    const turn = session.prompt();
    await session.client.waitForUpdate("agent_message_chunk");
    expect((await session.prompt("again")).error.code).toBe(-32013);
    session.cancel();
    expect((await turn).result.stopReason).toBe("cancelled");
    await model.requests[0].aborted;
    expect((await session.prompt()).result.stopReason).toBe("end_turn");
    expect(session.client.received.filter(({ id }) => id === turn.id)).toHaveLength(1);
  });

  test("an empty answer is never sent back", async () => {
    const { model, session } = await startRig({ config });
    model.queue({ text: "" });
    await session.prompt();
    expect((await session.prompt()).result.stopReason).toBe("end_turn");
    expect(model.requests[1].body.messages.filter(({ role }) => role === "assistant")).toEqual([]);
  });
});

test("a turn that is cancelled at once, by either means, is cancelled", async () => {
  const { model, session } = await startRig();
  model.answer({ hang: true });
  const first = session.prompt();
  session.cancel();
  expect((await first).result.stopReason).toBe("cancelled");
  const second = session.prompt();
  session.client.notify("$/cancel_request", { requestId: second.id });
  expect((await second).result.stopReason).toBe("cancelled");
});

test("a turn is sealed with its repository, commit, tokens and dollars, and none of its text", async () => {
  const { rig, model, session } = await startRig({ env: { GARRISON_LOG: "debug" } });
  const git = (...args) => execFileSync("git", args, { cwd: rig.project, env: rig.env, encoding: "utf8" }).trim();
  git("init", "-q", "-b", "main");
  git("-c", "user.name=t", "-c", "user.email=t@example.com", "commit", "-q", "--allow-empty", "-m", "start");
  const { checksum } = await rig.install(rig.policy("usd_per_million = { input = 2, output = 10 }"));
  model.queue({ text: "MARKER-answer", usage: { input: 1000, output: 100 } });
  await session.prompt("MARKER-prompt");

  expect(rig.trail().slice(-2)).toMatchObject([
    { kind: "turn_started", session: session.id },
    { kind: "turn", outcome: "end_turn", repository: "project", commit: git("rev-parse", "HEAD"), policy: checksum },
  ]);
  expect(rig.trail("turn")[0]).toMatchObject({ tokens: 1100, usd: 0.003, estimated: false });
  expect(readFileSync(rig.paths.trail, "utf8") + readFileSync(rig.paths.log, "utf8")).not.toContain("MARKER");
});

test("with no reported usage, a turn is charged an estimate that says so", async () => {
  const { rig, model, session } = await startRig();
  model.queue({ usage: null });
  await session.prompt();
  expect(rig.trail("turn")[0].estimated).toBe(true);
  expect(rig.trail("turn")[0].tokens).toBeGreaterThan(0);
});

test("after a restart, history replays in order before the reply, and nothing runs again", async () => {
  const { rig, model, session } = await startRig();
  const attached = { type: "resource", resource: { uri: rig.uri("a.js"), text: "let a;" } };
  model.queue({ thought: "hm", text: "one" }, "two");
  await session.prompt([{ type: "text", text: "first" }, attached]);
  await session.prompt("second");
  await rig.restart();
  const entries = rig.trail().length;

  const { client } = await rig.session({ load: session.id });
  expect(client.updates().at(-1).sessionUpdate).toBe("usage_update");
  expect(
    client
      .updates()
      .slice(0, -1)
      .map(({ sessionUpdate, content }) => [sessionUpdate, content.text ?? content]),
  ).toEqual([
    ["user_message_chunk", "first"],
    ["user_message_chunk", attached],
    ["agent_thought_chunk", "hm"],
    ["agent_message_chunk", "one"],
    ["user_message_chunk", "second"],
    ["agent_message_chunk", "two"],
  ]);
  expect(client.received.findLast(({ params }) => !params?.update.availableCommands).result).toBeDefined();
  expect(model.requests).toHaveLength(2);
  expect(rig.trail()).toHaveLength(entries);
});

test("the builtin provider says that it cannot run turns", async () => {
  const { session } = await startRig({ config: () => "" });
  expect((await session.prompt()).error).toMatchObject({
    code: -32024,
    data: { retryable: false, reason: expect.stringContaining("default_provider") },
  });
});

test("an answer that meets a locked database is stored once the lock is gone", async () => {
  const { rig, model, session } = await startRig();
  const other = rig.database();
  model.queue(() => {
    other.exec("BEGIN IMMEDIATE");
    return "kept";
  });
  expect((await session.prompt()).result.stopReason).toBe("end_turn");
  await session.client.call("session/close", { sessionId: session.id });
  other.exec("ROLLBACK");
  const again = await rig.session({ load: session.id });
  expect(again.opened._meta.garrison.interruptedTurn).toBeUndefined();
  expect((await again.prompt()).result.stopReason).toBe("end_turn");
  expect(rig.trail("refusal")).toEqual([]);
  expect(model.requests[1].raw).toContain("kept");
});

test("a turn that ends during an outage of the trail is sealed when the outage ends, even after a restart", async () => {
  const { rig, model, session } = await startRig();
  const { trail } = rig.paths;
  model.queue(() => {
    renameSync(trail, `${trail}.away`);
    return { usage: { input: 70, output: 7 } };
  });
  await session.prompt();
  await rig.stop();
  renameSync(`${trail}.away`, trail);
  await rig.start();
  expect(rig.trail("turn")).toMatchObject([{ outcome: "end_turn", tokens: 77, happenedAt: expect.any(String) }]);
});

test("a prompt that was cancelled before it left never leaves, and the next need not wait for its reply", async () => {
  const { model, session } = await startRig();
  const prompt = (id, text) => ({
    jsonrpc: "2.0",
    id,
    method: "session/prompt",
    params: { sessionId: session.id, prompt: [{ type: "text", text }] },
  });
  const cancel = { jsonrpc: "2.0", method: "session/cancel", params: { sessionId: session.id } };
  session.client.write(
    [prompt("a", "UNSENT"), cancel, prompt("b", "next")].map((line) => `${JSON.stringify(line)}\n`).join(""),
  );
  expect((await session.client.waitFor(({ id }) => id === "b")).result.stopReason).toBe("end_turn");
  expect((await session.client.waitFor(({ id }) => id === "a")).result.stopReason).toBe("cancelled");
  const sentBeforeCancel =
    model.requests.length > 1 ||
    session.client.received.find(({ id }) => id === "a").result._meta.garrison.usage.inputTokens > 0;
  expect(model.requests.at(-1).raw.includes("UNSENT")).toBe(sentBeforeCancel);
  expect((await session.prompt(" ")).error.code).toBe(-32602);
});

test("the commit is git's own, whether the branch is a file, packed, unborn or detached", async () => {
  const { rig, session } = await startRig();
  const git = (...args) => execFileSync("git", args, { cwd: rig.project, env: rig.env, encoding: "utf8" }).trim();
  const commit = () => git("-c", "user.name=t", "-c", "user.email=t@example.com", "commit", "--allow-empty", "-m", "x");
  const sealed = () => session.prompt().then(() => rig.trail("turn").at(-1).commit);
  git("init", "-q", "-b", "team/main");
  expect(await sealed()).toBe(null);
  for (const change of [commit, () => git("pack-refs", "--all"), commit, () => git("checkout", "-q", "HEAD~1")]) {
    change();
    expect(await sealed()).toBe(git("rev-parse", "HEAD"));
  }
});
