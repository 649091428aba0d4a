import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { addKey } from "../../hub/folder/keys.ts";
import { DAY_MS } from "../../system/clock.ts";
import { startTestHub } from "../support/hub.ts";
import { freePort } from "../support/postgres.ts";

const POOL = { staff: "pool = { usd_per_month = 10 }" };
const ceilingOf = ({ grant: { lease } }) => lease.lent - lease.returned;
const freeUsd = async (hub) => (await hub.api("GET /api/pools")).pools[0].freeUsd;

/** Syncs with a report on the install's lease, and returns the lease that comes back. */
async function report(install, { used = 0, returned = install.grant.lease.returned, ...more } = {}) {
  return (await install.sync({ lease: { id: install.grant.lease.id, used, returned }, ...more })).grant.lease;
}

test("installs that all ask at once are never lent more than the pool, also by two hubs", async () => {
  const hub = await startTestHub({ policy: POOL });
  const second = hub.cluster && (await hub.start({ listen: `127.0.0.1:${await freePort()}` })).address;
  const installs = await Promise.all(
    Array.from({ length: 20 }, (_, index) => hub.install({ address: index % 2 ? second : undefined })),
  );
  for (let round = 0; round < 25; round++)
    await Promise.all(installs.map((install) => report(install, { used: ceilingOf(install), need: 0.1e6 })));
  const lent = installs.reduce((sum, install) => sum + ceilingOf(install), 0);
  expect(lent).toBeLessThanOrEqual(10e6);
  expect(lent).toBeGreaterThan(9.9e6);
  expect(await freeUsd(hub)).toBe((10e6 - lent) / 1e6);
  expect(installs.map(({ grant }) => grant.lease.shortage)).toEqual(Array(20).fill("pool_spent"));
});

test("a repeated request adds nothing, a large one gets what it needs, and money comes back only when it is returned", async () => {
  const hub = await startTestHub({ policy: POOL });
  const install = await hub.install();
  expect(install.grant.lease).toMatchObject({ team: "staff", lent: 1e6, keep: 1e6, pool: 10e6, poolLeft: 10e6 });
  const large = { lease: { id: install.grant.lease.id, used: 0.2e6, returned: 0 }, need: 7e6 };
  await install.send("sync", install.signSync(large));
  expect((await install.sync(large)).grant.lease).toMatchObject({ lent: 7.9e6, poolLeft: 9.8e6, shortage: null });
  expect(await report(install, { used: 0.2e6, need: 9.9e6 })).toMatchObject({ lent: 7.9e6, shortage: "pool_spent" });
  expect(await freeUsd(hub)).toBe(2.1);
  for (const returned of [6e6, 6e6, 0]) await report(install, { used: 0.2e6, returned });
  expect(await freeUsd(hub)).toBe(8.1);
  await report(install, { used: 0.2e6, returned: 1e12, need: 0 });
  expect(await freeUsd(hub)).toBeLessThan(10);
});

test("no install is lent more than its own budget unasked", async () => {
  const hub = await startTestHub({ policy: { staff: `${POOL.staff}\nbudget = { usd_per_month = 0.3 }` } });
  expect((await hub.install()).grant.lease.lent).toBe(0.3e6);
});

test("machines that are thrown away leave most of a pool, and one that spends is lent more", async () => {
  const hub = await startTestHub({ policy: { staff: "pool = { usd_per_month = 2000 }" } });
  for (let count = 0; count < 20; count++) await hub.install();
  expect(await freeUsd(hub)).toBeGreaterThan(1600);
  const busy = await hub.install();
  expect(await report(busy, { used: 20e6 })).toMatchObject({ keep: 20e6, lent: 40e6 });
});

test("installs that each go offline at once leave something for the next", async () => {
  const hub = await startTestHub({ policy: POOL });
  for (let count = 0; count < 20; count++) expect(ceilingOf(await hub.install())).toBeGreaterThan(0.05e6);
  expect(await freeUsd(hub)).toBeGreaterThan(1);
});

test("a lease that has expired, or whose install was revoked, is not taken back", async () => {
  const hub = await startTestHub({ policy: { ...POOL, inHub: "grant_secs = 5" } });
  const install = await hub.install();
  hub.skewMs = 10_000;
  await hub.api("POST /api/installs/:id/revoke", { params: install });
  expect(await freeUsd(hub)).toBe(9);
  expect(await report(install, { used: 0.9e6, need: 2e6 })).toMatchObject({ lent: 1e6, keep: 0 });
  await report(install, { used: 0.9e6, returned: 0.1e6 });
  expect(await freeUsd(hub)).toBe(9.1);
});

test("an install that runs short makes idle ones return their money", async () => {
  const hub = await startTestHub({ policy: POOL });
  const [idle, busy] = [await hub.install(), await hub.install()];
  const woken = idle.wait();
  expect((await report(busy, { need: 9.5e6 })).shortage).toBe("pool_spent");
  expect(await woken).toBe(true);
  expect((await report(idle)).keep).toBe(0);
  await report(idle, { returned: 1e6 });
  expect(await report(busy, { need: 9.5e6 })).toMatchObject({ lent: 9.625e6, shortage: null });
});

test("a new month, a new team and a lost database each get a new lease, and the old one stays charged", async () => {
  const hub = await startTestHub({ policy: POOL });
  const install = await hub.install();
  const first = install.grant.lease;
  const { grant } = await install.sync({ token: null, lease: { id: first.id, used: 0, returned: 1e6 } });
  expect([grant.flag, grant.lease.id === first.id, await freeUsd(hub)]).toEqual([null, false, 8.1]);

  hub.skewMs = 31 * DAY_MS;
  const next = await report(install, { used: 0.5e6 });
  expect([next.id === grant.lease.id, next.month > first.month, await freeUsd(hub)]).toEqual([false, true, 9]);
  expect((await hub.api("GET /api/pools", { query: { month: first.month } })).pools[0].freeUsd).toBe(8.1);
  await hub.publish({ version: 2, ...POOL, more: `[[seats]]\ninstall = "${install.id}"\nteam = "contractors"` });
  expect([await report(install), await freeUsd(hub)]).toEqual([null, 9]);
});

test.each([
  ["its count of loans", {}],
  ["being told", { withoutLoans: true, restored: true }],
])("a hub that knows by %s that it was restored lends nothing until each install has reported", async (_, options) => {
  const hub = await startTestHub({ policy: POOL });
  const [away, here] = [await hub.install(), await hub.install()];
  const restore = await hub.snapshot();
  await report(away, { need: 8e6 });
  await restore(options);
  expect(await report(here, { need: 5e6 })).toMatchObject({ lent: 1e6, shortage: "hub_restored" });
  expect((await hub.api("GET /api/pools")).pools[0].waitingFor).toBe(1);
  await report(away, { used: 8e6 });
  expect(await report(here, { need: 5e6 })).toMatchObject({ lent: 1e6, shortage: "pool_spent" });
  expect(await report(here, { need: 1.7e6 })).toMatchObject({ lent: 1_712_500, shortage: null });
});

test("a restored hub stops waiting for an install once its grant has ended", async () => {
  const hub = await startTestHub({ policy: { ...POOL, inHub: "grant_secs = 30" } });
  const [, here] = [await hub.install(), await hub.install()];
  await (await hub.snapshot())({ restored: true });
  expect((await report(here, { need: 5e6 })).shortage).toBe("hub_restored");
  hub.skewMs = 30_000;
  expect((await report(here, { need: 5e6 })).shortage).toBe(null);
});

test("a restored hub does not wait for the installs of a revoked person", async () => {
  const hub = await startTestHub({ oidc: true, policy: POOL });
  const [, here] = [await hub.install({ person: "dev" }), await hub.install()];
  await (await hub.snapshot())({ restored: true });
  expect((await report(here, { need: 5e6 })).shortage).toBe("hub_restored");
  await hub.api("POST /api/people/:id/revoke", { params: { id: "dev@acme.example" } });
  expect((await report(here, { need: 5e6 })).shortage).toBe(null);
});

test("a lease outlives each step of a change of the grant key, even one that the install slept through", async () => {
  const hub = await startTestHub({ policy: POOL });
  const [awake, asleep] = [await hub.install(), await hub.install()];
  const leases = [awake, asleep].map(({ grant }) => grant.lease.id);
  const keys = join(hub.dir, "keys");
  addKey(keys, "grant");
  const files = [1, 2].map((number) => [`grant-${number}.key`, readFileSync(join(keys, `grant-${number}.key`))]);
  // While processes restart one by one, an install meets old and new ones in any order.
  for (const held of [[0, 1], [0], [0, 1], [1]]) {
    await hub.stop();
    for (const [name] of files) rmSync(join(keys, name), { force: true });
    for (const index of held) writeFileSync(join(keys, files[index][0]), files[index][1], { mode: 0o600 });
    await hub.start();
    await expect(awake.wait(AbortSignal.timeout(100))).rejects.toThrow();
    await report(awake);
  }
  expect([(await report(awake)).id, (await report(asleep)).id]).toEqual(leases);
  expect((await hub.log()).map(({ action }) => action)).not.toContain("taken_over");
});

test("a bundle that the hub has already is news to nobody", async () => {
  const hub = await startTestHub();
  const install = await hub.install();
  await install.sync({ bundle: install.held.bundle });
  expect(await hub.db.selectFrom("head").select("policy_changes").execute()).toEqual([{ policy_changes: 1 }]);
});

test("a restored hub gets back entries, installs, people, revocations and the policy from the fleet", async () => {
  const hub = await startTestHub({ oidc: true, policy: POOL });
  const [old, revoked] = [await hub.install(), await hub.install()];
  const restore = await hub.snapshot();
  await hub.publish({ version: 2, ...POOL });
  const fresh = await hub.install({ person: "dev" });
  await hub.api("POST /api/installs/:id/revoke", { params: revoked });
  const all = [old, revoked, fresh];
  for (const install of all) {
    install.seal({ kind: "turn", team: "staff", usd: 1 });
    for (const _ of [1, 2]) await install.sync();
  }
  const view = async () => ({
    installs: (await hub.api("GET /api/installs")).installs.map(({ lastSeen, enrolledAt, ...rest }) => rest),
    pools: (await hub.api("GET /api/pools")).pools,
    policy: (await hub.api("GET /api/policies")).policies[0].checksum,
  });
  const before = await view();

  await restore({ withoutLoans: true });
  for (const install of all) {
    for (const _ of [1, 2]) await install.sync();
    expect(install.grant).toMatchObject({ flag: null, trail: { size: install.lines.length } });
  }
  expect(await view()).toEqual(before);
  expect((await hub.log()).filter(({ action }) => action === "restored")).toHaveLength(1);
});
