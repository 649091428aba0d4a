import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { startCollector } from "../../support/collector.ts";
import { providerConfig } from "../../support/rig.ts";
import { startFleet } from "../../support/scripted-hub.ts";

const eventually = (read) => expect.poll(read, { timeout: 10_000, interval: 25 });
const latest = (hub) => Object.values(hub.trails).at(-1);

test("only what a grant acknowledges counts as shipped, also after a restart", async () => {
  const { rig, hub, sync, complete } = await startFleet({ more: "[shipping]\nmax_lag_secs = 60" });
  hub.takesEntries = false;
  await (await rig.session()).prompt();
  await rig.call("_garrison/trail/ship");
  rig.skewMs = 61_000;
  await rig.restart();
  expect((await complete()).decision).toBe("audit_shipping");
  hub.takesEntries = true;
  await sync();
  expect((await complete()).outcome).toBe("served");
  expect((await rig.status()).warnings).toEqual([]);
  expect((await rig.cli("trail", "ship")).stdout).toContain(`${hub.url} has the trail`);
  expect(latest(hub)).toEqual(rig.trail());
  expect(latest(hub).at(-1)).toMatchObject({ kind: "spend", team: "staff", requests: 1 });
});

test("a long backlog goes in batches, and again to a hub that has lost part of it", async () => {
  const { rig, hub } = await startFleet({ more: '[content]\nexclude = ["a.js"]' });
  await hub.stop();
  const session = await rig.session();
  for (let batch = 0; batch < 75; batch++) await Promise.all(Array.from({ length: 8 }, () => session.complete()));
  await hub.start();
  expect(rig.trail().length).toBeGreaterThan(600);
  await eventually(() => latest(hub).length).toBe(rig.trail().length);
  latest(hub).length = 40;
  hub.set({});
  await eventually(() => latest(hub).length).toBe(rig.trail().length);
  expect(latest(hub)).toEqual(rig.trail());
});

test("completions reach the hub within a minute, and a daemon that stops sends the rest", async () => {
  const { rig, hub, complete } = await startFleet();
  await complete();
  rig.skewMs = 60_000;
  await eventually(() => latest(hub).at(-1).kind).toBe("spend");
  await complete();
  await rig.stop();
  expect(latest(hub).filter(({ kind }) => kind === "spend")).toHaveLength(2);
});

test("a healthy trail can be reset only once the hub has flagged it, and the next one is sent", async () => {
  const { rig, hub, sync } = await startFleet();
  expect((await rig.call("_garrison/trail/reset")).reset).toBe(false);
  const [origin] = readFileSync(`${rig.home}/trail.checkpoint`, "utf8").split("\n");
  hub.set(({ trail }) =>
    trail.checkpoint.startsWith(`${origin}\n`) ? { flag: "rolled_back", trail: { origin, size: 99 } } : {},
  );
  await sync();
  expect((await rig.status()).warnings.join()).toContain("flagged this install");
  expect((await rig.call("_garrison/trail/reset")).reset).toBe(true);
  await eventually(() => latest(hub)[0]).toMatchObject({
    event: "reset",
    reason: expect.stringContaining("rolled_back"),
  });
  await eventually(async () => (await rig.status()).warnings).toEqual([]);
  await rig.restart();
  expect((await rig.cli("trail", "verify")).code).toBe(0);
});

test("with a collector as well, both get the trail, and either keeps work going", async () => {
  const collector = await startCollector();
  const config = (url) => `${providerConfig(url)}[shipping]\notlp_url = "${collector.url}"\n`;
  const { rig, hub, complete } = await startFleet({ config, more: "[shipping]\nmax_lag_secs = 60" });
  await rig.call("_garrison/trail/ship");
  expect(latest(hub)).toEqual(rig.trail());
  await hub.stop();
  await (await rig.session()).prompt();
  expect(await rig.call("_garrison/trail/ship")).toMatchObject({ url: collector.url, pending: 0 });
  rig.skewMs = 61_000;
  expect((await rig.status()).hub.shipping.lagSecs).toBeGreaterThan(60);
  expect((await complete()).outcome).toBe("served");
});
