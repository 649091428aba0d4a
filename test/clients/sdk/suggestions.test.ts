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
