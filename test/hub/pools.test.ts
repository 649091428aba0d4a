import { expect, test } from "vitest";
import { DAY_MS } from "../../system/clock.ts";
import { startTestHub } from "../support/hub.ts";
import { freePort } from "../support/postgres.ts";

const POOL = { staff: "pool = { usd_per_month = 100 }" };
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
    await Promise.all(installs.map((install) => report(install, { used: ceilingOf(install), need: 1e6 })));
  const lent = installs.reduce((sum, install) => sum + ceilingOf(install), 0);
  expect(lent).toBeLessThanOrEqual(100e6);
  expect(lent).toBeGreaterThan(99e6);
  expect(await freeUsd(hub)).toBe((100e6 - lent) / 1e6);
  expect(installs.map(({ grant }) => grant.lease.shortage)).toEqual(Array(20).fill("pool_spent"));
});

test("a repeated request adds nothing, a large one gets what it needs, and money comes back only when it is returned", async () => {
  const hub = await startTestHub({ policy: POOL });
  const install = await hub.install();
  expect(install.grant.lease).toMatchObject({ team: "staff", lent: 10e6, keep: 10e6, pool: 100e6, poolLeft: 100e6 });
  const large = { lease: { id: install.grant.lease.id, used: 2e6, returned: 0 }, need: 70e6 };
  await install.send("sync", install.signSync(large));
  expect((await install.sync(large)).grant.lease).toMatchObject({ lent: 72e6, poolLeft: 98e6, shortage: null });
  expect(await report(install, { used: 2e6, need: 99e6 })).toMatchObject({ lent: 72e6, shortage: "pool_spent" });
  expect(await freeUsd(hub)).toBe(28);
  for (const returned of [60e6, 60e6, 0]) await report(install, { used: 2e6, returned });
  expect(await freeUsd(hub)).toBe(88);
  await report(install, { used: 2e6, returned: 1e12, need: 0 });
  expect(await freeUsd(hub)).toBeLessThan(100);
});

test("no install is lent more than its own budget unasked", async () => {
  const hub = await startTestHub({ policy: { staff: `${POOL.staff}\nbudget = { usd_per_month = 3 }` } });
  expect((await hub.install()).grant.lease.lent).toBe(3e6);
});

test("a lease that has expired, or whose install was revoked, is not taken back", async () => {
  const hub = await startTestHub({ policy: { ...POOL, inHub: "grant_secs = 5" } });
  const install = await hub.install();
  hub.skewMs = 10_000;
  await hub.api("POST /api/installs/:id/revoke", { params: install });
  expect(await freeUsd(hub)).toBe(90);
  expect(await report(install, { used: 9e6, need: 20e6 })).toMatchObject({ lent: 10e6, keep: 0 });
  await report(install, { used: 9e6, returned: 1e6 });
  expect(await freeUsd(hub)).toBe(91);
});

test("an install that runs short makes idle ones return their money", async () => {
  const hub = await startTestHub({ policy: POOL });
  const [idle, busy] = [await hub.install(), await hub.install()];
  const woken = idle.wait();
  expect((await report(busy, { need: 95e6 })).shortage).toBe("pool_spent");
  expect(await woken).toBe(true);
  expect((await report(idle)).keep).toBe(0);
  await report(idle, { returned: 10e6 });
  expect(await report(busy, { need: 95e6 })).toMatchObject({ lent: 95e6, shortage: null });
});

test("a new month, a new team and a lost database each get a new lease, and the old one stays charged", async () => {
  const hub = await startTestHub({ policy: POOL });
  const install = await hub.install();
  const first = install.grant.lease;
  const { grant } = await install.sync({ token: null, lease: { id: first.id, used: 0, returned: 10e6 } });
  expect([grant.flag, grant.lease.id === first.id, await freeUsd(hub)]).toEqual([null, false, 81]);

  hub.skewMs = 31 * DAY_MS;
  const next = await report(install, { used: 5e6 });
  expect([next.id === grant.lease.id, next.month > first.month, await freeUsd(hub)]).toEqual([false, true, 90]);
  expect((await hub.api("GET /api/pools", { query: { month: first.month } })).pools[0].freeUsd).toBe(81);
  await hub.publish({ version: 2, ...POOL, more: `[[seats]]\ninstall = "${install.id}"\nteam = "contractors"` });
  expect([await report(install), await freeUsd(hub)]).toEqual([null, 90]);
});

test.each([
  ["its count of loans", {}],
  ["being told", { withoutLoans: true, restored: true }],
])("a hub that knows by %s that it was restored lends nothing until each install has reported", async (_, options) => {
  const hub = await startTestHub({ policy: POOL });
  const [away, here] = [await hub.install(), await hub.install()];
  const restore = await hub.snapshot();
  await report(away, { need: 80e6 });
  await restore(options);
  expect(await report(here, { need: 50e6 })).toMatchObject({ lent: 10e6, shortage: "hub_restored" });
  expect((await hub.api("GET /api/pools")).pools[0].waitingFor).toBe(1);
  await report(away, { used: 80e6 });
  expect(await report(here, { need: 50e6 })).toMatchObject({ lent: 10e6, shortage: "pool_spent" });
  expect(await report(here, { need: 18e6 })).toMatchObject({ lent: 18e6, shortage: null });
});

test("a restored hub stops waiting for an install once its grant has ended", async () => {
  const hub = await startTestHub({ policy: { ...POOL, inHub: "grant_secs = 30" } });
  const [, here] = [await hub.install(), await hub.install()];
  await (await hub.snapshot())({ restored: true });
  expect((await report(here, { need: 50e6 })).shortage).toBe("hub_restored");
  hub.skewMs = 30_000;
  expect((await report(here, { need: 50e6 })).shortage).toBe(null);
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
