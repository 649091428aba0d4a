import { readFileSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { makeRig, providerConfig } from "../../support/rig.ts";

const PRICE = "usd_per_million = { input = 3, output = 15 }";
const refuse = (rig, event) =>
  rig.database().exec(`CREATE TRIGGER stuck BEFORE ${event} BEGIN SELECT raise(FAIL, 'no'); END`);

async function served(more = "") {
  const rig = await makeRig();
  const daemon = await rig.serve();
  await rig.install(rig.policy(`${PRICE}\n${more}`));
  return { rig, daemon, session: await rig.session() };
}

async function killedInATurn(more) {
  const { rig, daemon, session } = await served(more);
  rig.model.queue({ hang: true });
  session.prompt().catch(() => {});
  await rig.model.waitForRequests(1);
  await daemon.crash();
  return { rig, id: session.id };
}

async function expectOneTurnOfUsage(rig, fields) {
  const [{ tokens, usd }] = (await rig.call("_garrison/usage", { days: 30 })).rows;
  expect(tokens).toBeGreaterThan(0);
  expect(rig.trail("turn")).toMatchObject([{ tokens, usd, endpoint: rig.model.url, model: "tiny", ...fields }]);
}

test("a turn that was sealed and then killed before its close is over, and is not sealed again", async () => {
  const { rig, daemon, session } = await served();
  refuse(rig, "UPDATE OF outcome ON turns");
  await session.prompt();
  await daemon.crash();
  expect(rig.database().exec("DROP TRIGGER stuck").prepare("SELECT outcome FROM turns").all()).toEqual([
    { outcome: null },
  ]);

  await rig.start();
  const loaded = await rig.session({ load: session.id });
  expect((await loaded.client.ask("_garrison/session/abandon", { sessionId: session.id })).error.code).toBe(-32021);
  await expectOneTurnOfUsage(rig, { outcome: "end_turn" });
  expect((await loaded.prompt()).result.stopReason).toBe("end_turn");
});

test.each(["before", "after"])("a kill %s the seal of an abandoned turn leaves exactly one entry", async (when) => {
  const { rig, id } = await killedInATurn();
  const daemon = await rig.serve();
  const { client } = await rig.session({ load: id });
  await rig.call("_garrison/trail/ship", {}).catch(() => {});
  const [trail, checkpoint] = [rig.paths.trail, rig.paths.trail.replace("jsonl", "checkpoint")];
  const saved = [trail, checkpoint].map((path) => [path, readFileSync(path)]);
  const mark = rig.database().prepare("SELECT value FROM facts WHERE name = 'trail.mark'").pluck().get();
  refuse(rig, "DELETE ON outbox");
  await client.call("_garrison/session/abandon", { sessionId: id });
  await daemon.crash();
  const database = rig.database().exec("DROP TRIGGER stuck");
  if (when === "before") {
    for (const [path, bytes] of saved) writeFileSync(path, bytes);
    database.prepare("UPDATE facts SET value = ? WHERE name = 'trail.mark'").run(mark);
    expect(rig.trail("turn")).toEqual([]);
  }
  await rig.start();
  await expectOneTurnOfUsage(rig, { outcome: "abandoned" });
});

test.each(["abandon", "resume"])("after two kills, %s seals the prompt's size and its secrets", async (way) => {
  const { rig, daemon, session } = await served();
  const prompt = "Connect with DB_PASSWORD=Summer2024!";
  rig.model.queue({ hang: true }, { hang: true });
  session.prompt(prompt).catch(() => {});
  await rig.model.waitForRequests(1);
  await daemon.crash();
  const second = await rig.serve();
  const ask = async (method) =>
    (await rig.session({ load: session.id })).client.call(`_garrison/session/${method}`, { sessionId: session.id });
  ask("resume").catch(() => {});
  await rig.model.waitForRequests(2);
  await second.crash();
  await rig.start();
  await rig.install(rig.policy('[content]\nsecrets = "refuse"'));
  await ask(way);
  expect(rig.trail("turn")).toMatchObject([{ promptBytes: prompt.length, secrets: ["password"] }]);
});

test.each(["delete", "expiry"])(
  "the %s of a session seals its interrupted turn, with the model that it used",
  async (way) => {
    const { rig, id } = await killedInATurn("[retention]\nsession_days = 7");
    rig.configure(providerConfig("http://127.0.0.1:9/v1"));
    if (way === "expiry") rig.skewMs = 8 * 86_400_000;
    await rig.start();
    if (way === "delete") await rig.call("session/delete", { sessionId: id });
    await expectOneTurnOfUsage(rig, { outcome: "abandoned", session: id, estimated: true });
    expect(rig.trail().at(-1)).toMatchObject({ kind: "erased", session: id, turns: 1 });
  },
);
