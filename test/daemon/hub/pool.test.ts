import { expect, test } from "vitest";
import { gatewayConfig, PROVIDER_KEY, startProvider, toolOf } from "../../support/gateway.ts";
import { leaseOf, makeFleetRig, startFleet } from "../../support/scripted-hub.ts";

const POOL = "pool = { usd_per_month = 100 }";
const eventually = (read) => expect.poll(read, { timeout: 10_000, interval: 25 });
const leaseIn = async (rig) => (await rig.status()).budget.pool.lease;

test("the lease is a cap even where the budget is observed, and a repeated grant adds nothing", async () => {
  const grant = { lease: leaseOf(2000, { shortage: "pool_spent", poolLeft: 0 }) };
  const { rig, hub, sync, complete } = await startFleet({ staff: `${POOL}\nbudget = { mode = "observe" }`, grant });
  rig.model.answer({ text: "1", usage: { input: 90, output: 10 } });
  let served = 0;
  while ((await complete()).outcome === "served") served++;
  await sync();
  expect(await complete()).toMatchObject({ decision: "budget", reason: expect.stringContaining("the pool is spent") });
  expect(served).toBeGreaterThan(5);
  expect(served).toBeLessThanOrEqual(20);
  expect(hub.sent("sync").at(-1).lease).toEqual({ id: "lease-0001", used: served * 100, returned: 0 });
  expect(rig.trail("refusal")[0].rule).toBe("pool");
  const { stdout } = await rig.cli("status");
  expect(stdout).toMatch(/Pool +\$0.00 of \$100.00 left.*Warning: The pool of the team "staff" has/s);

  hub.set({ lease: leaseOf(2000, { id: "lease-0002" }) });
  await sync();
  expect(await leaseIn(rig)).toEqual({ cap: 0.002, spent: 0, held: 0 });
  hub.set(grant);
  await sync();
  expect((await complete()).decision).toBe("budget");
});

test("a request that the whole pool no longer covers is not told to try again", async () => {
  const { rig } = await startFleet({ staff: POOL, grant: { lease: leaseOf(100, { poolLeft: 1000 }) } });
  expect((await (await rig.session()).prompt()).error.message).toContain("the pool is spent");
});

test("another team's lease counts for nothing, and no lease lifts the install's own budget", async () => {
  const staff = `${POOL}\nbudget = { usd_per_month = 0.000001 }`;
  const more = "pool = { usd_per_month = 5 }";
  const { hub, sync, complete } = await startFleet({ staff, more, grant: { lease: leaseOf(1e15) } });
  expect((await complete()).reason).toContain("usd_per_month");
  hub.set({ team: "contractors" });
  await sync();
  expect((await complete()).reason).toContain('pool of the team "contractors"');
  await eventually(() => hub.sent("sync").at(-1).lease.returned).toBe(1e15);
});

test("a request that does not fit asks for what it needs, which is then kept", async () => {
  let lent = 500;
  const grant = ({ lease, need }) => {
    lent = Math.max(lent, (lease?.used ?? 0) + (lease?.returned ?? 0) + need);
    return { lease: leaseOf(lent, { keep: 500 }) };
  };
  const { rig, hub, sync } = await startFleet({ staff: POOL, grant });
  const session = await rig.session();
  expect((await session.prompt()).error.message).toContain("try again in a moment");
  await eventually(async () => (await leaseIn(rig)).cap).toBeGreaterThan(0.004);
  await sync();
  expect((await session.prompt()).result.stopReason).toBe("end_turn");
  await sync();
  expect(hub.sent("sync").at(-1).lease.returned).toBe(0);

  rig.skewMs = 6 * 60_000;
  await sync();
  const { cap, spent } = await leaseIn(rig);
  expect(cap - spent).toBeCloseTo(0.0005, 9);
  expect(hub.sent("sync").at(-1).lease.returned).toBeGreaterThan(3000);
});

test("more is asked for before the lease runs out, and a revoked install returns all", async () => {
  const grant = ({ lease }) => ({ lease: leaseOf((lease?.used ?? 0) + 4000, { keep: 4000 }) });
  const { rig, hub, complete } = await startFleet({ staff: POOL, grant });
  rig.model.answer({ text: "1", usage: { input: 2000, output: 100 } });
  await complete();
  await eventually(async () => (await leaseIn(rig)).cap).toBe(0.0061);
  hub.set(() => ({ seat: "revoked", lease: leaseOf(6100) }));
  await eventually(() => hub.sent("sync").at(-1).lease).toMatchObject({ used: 2100, returned: 4000 });
});

test("what was spent, held and returned survives kill -9, and the lease outlives its month", async () => {
  const { rig, hub, sync, complete } = await makeFleetRig({ staff: POOL, inHub: "grant_secs = 9000000" });
  hub.grant = { lifeSecs: 9e6, lease: leaseOf(100_000, { keep: 20_000 }) };
  const daemon = await rig.serve();
  await sync();
  await eventually(() => hub.sent("sync").at(-1).lease?.returned).toBe(80_000);
  await hub.stop();
  rig.model.queue({ hang: true });
  void (await rig.session()).prompt().catch(() => {});
  await rig.model.waitForRequests(1);
  const { held } = await leaseIn(rig);
  await daemon.crash();

  rig.skewMs = 40 * 86_400_000;
  await rig.start();
  expect(held).toBeGreaterThan(0.004);
  expect(await leaseIn(rig)).toEqual({ cap: 0.02, spent: held, held: 0 });
  expect((await complete()).outcome).toBe("served");
});

test("the gateway lowers an output limit to fit the lease, and asks for the rest", async () => {
  const rigOptions = { model: await startProvider(), env: { PROVIDER_KEY } };
  const { rig, hub } = await startFleet({
    config: gatewayConfig,
    rigOptions,
    staff: POOL,
    grant: { lease: leaseOf(20_000) },
  });
  expect((await (await toolOf(rig)).ask("messages", { limit: 64_000 })).status).toBe(200);
  expect(rig.model.requests[0].body.max_tokens).toBeLessThan(10_000);
  await eventually(() => Math.max(...hub.sent("sync").map(({ need }) => need))).toBeGreaterThan(64_000);
});

test("a repaired database gives up its grant and lease, since some spend may be missing", async () => {
  const { rig, hub, complete } = await startFleet({ staff: POOL, grant: { lease: leaseOf(1e6) } });
  await hub.stop();
  await rig.stop();
  // This is how `garrison repair` marks the database that it has rebuilt.
  rig.database().exec("DELETE FROM facts WHERE name = 'install.id'");
  await rig.start();
  expect((await complete()).decision).toBe("seat");
  hub.requests.length = 0;
  await hub.start();
  await eventually(() => hub.sent("sync")[0]).toMatchObject({ token: null, lease: null });
});
