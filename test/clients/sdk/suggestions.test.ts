import { expect, onTestFinished, test } from "vitest";
import { Suggestions } from "../../../clients/sdk/suggestions.ts";
import { DENY_ALL, makeRig, providerConfig } from "../../support/rig.ts";

async function setUp({ config, ...options } = {}) {
  const rig = await makeRig({ config });
  await rig.start();
  const suggestions = new Suggestions({ env: rig.env, start: false, folders: () => [rig.project], ...options });
  onTestFinished(() => suggestions.close());
  const ask = (path, signal) => suggestions.suggest({ uri: rig.uri(path), prefix: "let x = ", suffix: "" }, signal);
  return { rig, suggestions, ask };
}

test("keystrokes that overlap seal one refusal, and other documents are still served", async () => {
  const { rig, ask } = await setUp();
  await rig.install(rig.policy('[content]\nexclude = ["vault/"]'));
  const burst = [];
  for (let key = 0; key < 30; key++) {
    burst.push(ask("vault/a.js"));
    await new Promise(setImmediate);
  }
  expect((await Promise.all(burst)).at(-1).outcome).toBe("refused");
  expect(rig.trail("refusal")).toHaveLength(1);
  expect(await ask("a.js")).toMatchObject({ text: "ok", outcome: "served" });
});

test("the quiet ends when its time has passed", async () => {
  const { rig, ask } = await setUp({ quietMs: 0 });
  await rig.install(rig.policy('[content]\nexclude = ["vault/"]'));
  await ask("vault/a.js");
  await ask("vault/a.js");
  expect(rig.trail("refusal")).toHaveLength(2);
});

test("the quiet ends when the policy changes", async () => {
  const { rig, suggestions, ask } = await setUp();
  await rig.install(DENY_ALL);
  expect((await ask("a.js")).outcome).toBe("refused");
  expect((await suggestions.explain()).state).toBe("refused");
  await rig.install(rig.policy("", { version: 2 }));
  expect((await ask("a.js")).outcome).toBe("served");
});

test("a newer request aborts the older, and one cancelled beforehand sends nothing", async () => {
  const { rig, ask } = await setUp();
  expect((await ask("a.js", AbortSignal.abort())).outcome).toBe("cancelled");
  rig.model.queue({ hang: true });
  const older = ask("a.js");
  const [request] = await rig.model.waitForRequests(1);
  expect((await ask("a.js")).outcome).toBe("served");
  expect((await older).outcome).toBe("cancelled");
  await request.aborted;
  expect(rig.model.requests).toHaveLength(2);
});

test("opens new sessions after a restart", async () => {
  const { rig, ask } = await setUp();
  await ask("a.js");
  await rig.restart();
  await rig.status();
  expect((await ask("a.js")).outcome).toBe("served");
});

test("a file outside the approved roots is explained, with the fix", async () => {
  const config = (url) => `${providerConfig(url)}[workspace]\nroots = ["~/project"]\n`;
  const { rig, suggestions, ask } = await setUp({ config });
  expect((await ask("../a.js")).outcome).toBe("unavailable");
  expect(await suggestions.explain(rig.uri("../a.js"))).toMatchObject({
    state: "trouble",
    message: expect.stringContaining("Add it to roots"),
  });
});

test("an excluded file is explained before anything is typed, as the policy changes, and nothing is sealed", async () => {
  const { rig, suggestions } = await setUp();
  const state = async (path) => (await suggestions.explain(rig.uri(path))).state;
  expect(await state("vault/a.js")).toBe("ready");
  await rig.install(rig.policy('[content]\nexclude = ["vault/"]'));
  expect([await state("vault/a.js"), await state("a.js")]).toEqual(["refused", "ready"]);
  await rig.install(rig.policy('[content]\nmode = "observe"\nexclude = ["vault/"]', { version: 2 }));
  expect(await state("vault/a.js")).toBe("ready");
  expect(rig.trail("refusal")).toEqual([]);
});

test("a poll starts no daemon, keeps the cause of a failed start, and finds a daemon that has come", async () => {
  let launches = 0;
  const launch = () => {
    throw new Error(`Launch ${++launches} failed.`);
  };
  const { rig, suggestions, ask } = await setUp({ start: true, launch });
  const poll = () => suggestions.explain(rig.uri("a.js"), { start: false });
  await rig.stop();
  expect((await poll()).message).toContain("No Garrison daemon is running");
  expect((await ask("a.js")).reason).toBe("Launch 1 failed.");
  expect((await poll()).message).toBe("Launch 1 failed.");
  await rig.start();
  await expect.poll(async () => (await poll()).state, { timeout: 10_000 }).toBe("ready");
  expect(launches).toBe(1);
});
