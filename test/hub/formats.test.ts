import { createPrivateKey } from "node:crypto";
import { cpSync, readFileSync, rmSync } from "node:fs";
import { expect, test } from "vitest";
import { makeHub } from "../support/hub.ts";

const FIRST = "test/fixtures/formats/hub-1";

test("a hub's folder and database of schema 1 open whole, and an install goes on with its receipt", async () => {
  const { madeAt, url, adminToken, witnessKey, logKey, install, replies } = JSON.parse(
    readFileSync(`${FIRST}/known.json`, "utf8"),
  );
  const hub = Object.assign(await makeHub(), { adminToken, skewMs: madeAt - Date.now() });
  rmSync(hub.dir, { recursive: true });
  cpSync(`${FIRST}/hub`, hub.dir, { recursive: true });
  if (hub.databaseUrl) expect((await hub.cli("hub", "migrate", "--dir", hub.dir)).stderr).toBe("");
  await hub.start({ listen: new URL(hub.url).host });
  for (const [route, reply] of Object.entries(replies)) expect(await hub.api(route)).toMatchObject(reply);

  const returning = hub.simulate({ url, address: hub.url, privateKey: createPrivateKey(install.key) });
  const { token, request, lifeSecs, ...terms } = install.grant;
  expect((await returning.sync({ token, trail: null })).grant).toMatchObject(terms);

  await hub.cli("hub", "export", "--install", install.id, "--out", "evidence");
  await hub.cli("hub", "export", "--log", "--out", "log");
  for (const args of [
    ["evidence/trail.jsonl", "--key", install.trailKey, "--witness", witnessKey],
    ["evidence/trail-1.jsonl", "--witness", witnessKey],
    ["log/trail.jsonl", "--key", logKey],
  ])
    expect(await hub.cli("trail", "verify", ...args)).toMatchObject({ code: 0, stderr: "" });
  expect((await hub.log()).map(({ action }) => action)).not.toContain("restored");
});
