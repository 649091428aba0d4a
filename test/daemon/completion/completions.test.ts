import { expect, test } from "vitest";
import { cuts, FORMS } from "../../../scripts/quality/cuts.ts";
import { DENY_ALL, providerConfig, startRig } from "../../support/rig.ts";

const withDeadline = (ms, type) => (url) => `${providerConfig(url, "", type)}[completion]\ndeadline_ms = ${ms}\n`;
const patient = { config: withDeadline(60_000) };

test("a served completion sends a bounded window, and only raises a counter", async () => {
  const { rig, model, session } = await startRig({ config: (url) => providerConfig(url, 'fim = "completions"') });
  model.answer("```js\n42\n```");
  const result = await session.complete({
    prefix: `${"// far\n".repeat(9000)}const n = `,
    suffix: `;${"\n// far".repeat(9000)}`,
  });
  expect(result).toEqual({ completion: "42", outcome: "served" });
  const { prompt, suffix, max_tokens } = model.requests[0].body;
  expect(prompt.length).toBeLessThanOrEqual(4000);
  expect(suffix.length).toBeLessThanOrEqual(1000);
  expect(max_tokens).toBeLessThanOrEqual(256);
  expect(rig.trail()).toHaveLength(1);
  expect((await rig.status()).completions).toMatchObject({ limit: 8, inFlight: 0, served: 1 });
});

test("a CRLF document gets CRLF, from the prompt that the LF one sends", async () => {
  const { rig, model, session } = await startRig();
  model.answer("b();\nc();");
  expect((await session.complete({ prefix: "a();\r\n" })).completion).toBe("b();\r\nc();");
  expect((await session.complete({ prefix: "a();\n", uri: rig.uri("b.js") })).completion).toBe("b();\nc();");
  expect(model.requests[0].raw).toBe(model.requests[1].raw);
});

test("the ninth request across the daemon is dropped at once, and a newer one takes its elder's place", async () => {
  const { rig, model, session } = await startRig(patient);
  model.answer({ hang: true });
  const held = Array.from({ length: 8 }, (_, index) => session.complete({ uri: rig.uri(`${index}.js`) }));
  for (const each of held) each.catch(() => {});
  await model.waitForRequests(8);
  expect(await (await rig.session()).complete()).toMatchObject({ completion: "", outcome: "dropped" });

  model.answer("fresh");
  expect(await session.complete({ uri: rig.uri("3.js") })).toMatchObject({ completion: "fresh" });
  expect(await held[3]).toEqual({ completion: "", outcome: "cancelled" });
  await Promise.race(model.requests.map(({ aborted }) => aborted));
  expect((await rig.status()).completions).toMatchObject({ inFlight: 7, dropped: 1, cancelled: 1, served: 1 });
});

test("cancelling aborts the model call and frees the place", async () => {
  const { rig, model, session } = await startRig(patient);
  model.answer({ hang: true });
  const pending = session.requestCompletion();
  const [call] = await model.waitForRequests(1);
  session.client.notify("$/cancel_request", { requestId: pending.id });
  expect((await pending).result._meta.garrison.outcome).toBe("cancelled");
  await call.aborted;
  expect((await rig.status()).completions.inFlight).toBe(0);
});

test("the deadline aborts the model call; only a local server is then warmed up", async () => {
  const { rig, model, session } = await startRig({ config: withDeadline(300) });
  model.answer({ hang: true });
  expect(await session.complete()).toMatchObject({ completion: "", outcome: "timed_out" });
  await model.requests[0].aborted;
  await session.complete();
  expect(model.requests).toHaveLength(2);
  expect(await rig.status()).toMatchObject({
    completions: { inFlight: 0, timedOut: 2 },
    warnings: [expect.stringContaining("deadline_ms")],
  });
});

test.each(["ollama", "llama.cpp"])("%s gets one warm-up at a time, with no user text", async (type) => {
  const { model, session } = await startRig({ config: withDeadline(300, type) });
  model.answer({ hang: true });
  for (let asked = 0; asked < 3; asked++) await session.complete({ prefix: `MARKER${asked}` });
  expect(model.requests.map(({ raw }) => raw.includes("MARKER"))).toEqual([true, false, true, true]);
});

test("a warm-up crosses the gates", async () => {
  let judged = 0;
  const once = {
    name: "policy",
    turn: () => "pass",
    completion: () => (judged++ ? { decision: "policy", reason: "No." } : "pass"),
  };
  const { rig, model, session } = await startRig({ config: withDeadline(300, "ollama"), adjustGates: () => [once] });
  model.answer({ hang: true });
  await session.complete();
  await rig.stop();
  expect(rig.trail("refusal")).toHaveLength(1);
  expect(model.requests).toHaveLength(1);
});

test("a completion works during a turn", async () => {
  const { model, session } = await startRig();
  model.queue({ hang: true });
  const turn = session.prompt();
  await model.waitForRequests(1);
  expect((await session.complete()).outcome).toBe("served");
  session.cancel();
  await turn;
});

test("a provider's failure is an empty completion, which status reports until it recovers", async () => {
  const { rig, model, session } = await startRig({ env: { GARRISON_LOG: "debug" } });
  model.queue({ status: 500, body: { error: { message: "ECHOED source" } } }, "");
  expect(await session.complete()).toMatchObject({
    completion: "",
    outcome: "failed",
    reason: expect.stringContaining("ECHOED"),
  });
  expect((await rig.status()).warnings).toEqual([expect.stringContaining("500")]);
  expect(await session.complete()).toEqual({ completion: "", outcome: "empty" });
  expect(await rig.status()).toMatchObject({ warnings: [], providers: [{ lastFailure: { recovered: true } }] });
  expect(rig.leaks()).not.toContain("ECHOED");
});

test("the cache serves a repeat and a user who types the start of the suggestion, through the gates", async () => {
  const { rig, model, session } = await startRig();
  const prefix = `${"// line\n".repeat(1000)}let x = `;
  model.answer("compute(a);");
  await session.complete({ prefix });
  expect(await session.complete({ prefix })).toEqual({ completion: "compute(a);", outcome: "cached" });
  expect(await session.complete({ prefix: `${prefix}comp` })).toEqual({ completion: "ute(a);", outcome: "cached" });
  expect(model.requests).toHaveLength(1);
  for (const other of [{ prefix: `${prefix}cox` }, { prefix, suffix: "\n}" }, { prefix, uri: rig.uri("b.js") }]) {
    expect((await session.complete(other)).outcome).toBe("served");
  }
  await rig.install(DENY_ALL);
  expect(await session.complete({ prefix })).toMatchObject({ completion: "", outcome: "refused" });
});

test("the cache keeps a document's last eight windows exactly, whatever their size and script", async () => {
  const { model, session } = await startRig();
  const windows = Array.from({ length: 20 }, (_, index) => ({
    prefix: `${"é😀語\n".repeat((index * 371) % 700)}let x${index} = `,
    suffix: `\n${"λ".repeat(index % 3)}`,
  }));
  for (const [index, window] of windows.entries()) {
    model.answer(`value${index}`);
    await session.complete(window);
  }
  for (let index = 12; index < 20; index++)
    expect(await session.complete(windows[index])).toEqual({ completion: `value${index}`, outcome: "cached" });
  expect((await session.complete({ ...windows[19], suffix: "\n\u04bb" })).outcome).toBe("served");
  expect((await session.complete(windows[11])).outcome).toBe("served");
});

test("the cache forgets old documents", async () => {
  const { rig, session } = await startRig();
  for (let index = 0; index <= 32; index++) await session.complete({ uri: rig.uri(`${index}.js`) });
  expect((await session.complete({ uri: rig.uri("32.js") })).outcome).toBe("cached");
  expect((await session.complete({ uri: rig.uri("0.js") })).outcome).toBe("served");
});

test.each(FORMS)("through the daemon, at least 594 of 600 %s answers come out exactly right", async (form) => {
  const { rig, model, session } = await startRig(patient);
  let right = 0;
  for (const [index, { prefix, suffix, languageId, truth, answers }] of cuts(1, 600).entries()) {
    model.answer(answers[form]);
    const { completion } = await session.complete({ prefix, suffix, languageId, uri: rig.uri(`${index}`) });
    if (completion === truth) right++;
  }
  expect(right).toBeGreaterThanOrEqual(594);
});

test("session/cancel ends the session's completions too", async () => {
  const { model, session } = await startRig(patient);
  model.answer({ hang: true });
  const pending = session.complete();
  await model.waitForRequests(1);
  session.cancel();
  expect((await pending).outcome).toBe("cancelled");
});

test("a Markdown file keeps its fences even when the client names no language", async () => {
  const { rig, model, session } = await startRig();
  model.answer("```js\n42\n```");
  expect((await session.complete({ prefix: "Like so:\n", uri: rig.uri("a.md") })).completion).toBe("```js\n42\n```");
});
