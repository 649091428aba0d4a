import { once } from "node:events";
import { cpSync, rmSync } from "node:fs";
import { expect, test } from "vitest";
import { fingerprintOf } from "../../../protocol/hub/signed.ts";
import { startTestHub } from "../../support/hub.ts";
import { makeRig, providerConfig } from "../../support/rig.ts";
import { pemOf } from "../../support/scripted-hub.ts";

const eventually = (read) => expect.poll(read, { timeout: 15_000, interval: 50 });
const admitted = async (rig) => (await rig.status()).admission.turn.admitted;

/** A real hub with a published policy, and a way to add enrolled daemons that share one mock model. */
async function startFleet(tables = {}) {
  const hub = await startTestHub({ policy: false });
  const { model } = await makeRig();
  const publish = (more) => hub.publish({ endpoint: model.url, ...tables, ...more });
  await publish();
  const join = async () => {
    const rig = await makeRig({ model, config: (url) => `${providerConfig(url)}[trust]\nkeys = ["acme.pub"]` });
    rig.write(`${rig.home}/acme.pub`, pemOf(hub.root.privateKey));
    await rig.start();
    await rig.call("_garrison/hub/enrol", { url: hub.url, token: await hub.token() });
    expect((await rig.call("_garrison/hub/sync", { url: hub.url })).outcome).toBe("granted");
    return Object.assign(rig, { id: (await rig.status()).install.id });
  };
  return { hub, model, publish, join };
}

test("a person enrols a laptop by signing in, works, and signs in again once that has lapsed", async () => {
  const [hub, rig] = [await startTestHub({ oidc: true, policy: false }), await makeRig()];
  await hub.publish({ endpoint: rig.model.url });
  const enrol = async (...flags) => {
    const child = rig.spawn(["enrol", hub.url, ...flags]);
    const [[said], exited] = [await once(child.stdout, "data"), once(child, "exit")];
    await hub.confirm(/http\S+/.exec(said)[0], "dev");
    return (await exited)[0];
  };
  expect(await enrol("--root", fingerprintOf(hub.root.publicKey))).toBe(0);
  expect((await hub.api("GET /api/installs")).installs).toMatchObject([
    { team: "staff", state: "ok", policyVersion: 1 },
  ]);
  expect((await (await rig.session()).prompt()).result.stopReason).toBe("end_turn");
  await eventually(async () => (await hub.api("GET /api/spend")).sum.usd).toBe(0.000015);

  await hub.db.updateTable("people").set({ signed_in_at: 1 }).execute();
  expect((await rig.call("_garrison/hub/sync")).hub.seat).toBe("lapsed");
  expect(await enrol()).toBe(0);
  expect(await admitted(rig)).toBe(true);
});

test("a new policy, an approval and a revocation each arrive unasked, also after the hub has restarted", async () => {
  const { hub, model, publish, join } = await startFleet();
  const rig = await join();
  await publish({ version: 2 });
  await eventually(async () => (await hub.api("GET /api/installs")).installs[0].policyVersion).toBe(2);
  const { id } = await rig.call("_garrison/exception/request", { rule: "no-publish", secs: 600, reason: "Urgent." });
  await hub.api("POST /api/exceptions/:id/approve", { params: { id } });
  await eventually(async () => (await rig.status()).hub.exceptions).toMatchObject([{ id, state: "approved" }]);

  await hub.stop();
  model.answer({ hang: true });
  const turn = (await rig.session()).prompt();
  await model.waitForRequests(1);
  await hub.start();
  await hub.api("POST /api/installs/:id/revoke", { params: rig });
  expect((await turn).error.message).toContain("revoked");
  const bundle = rig.write("bundle.json", hub.sign(hub.policy({ endpoint: model.url })));
  expect(await rig.cli("trail", "verify", "--policy", bundle)).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("leaves that to its hub"),
  });
});

test("a policy that revokes a signed seat reaches the install that has it", async () => {
  const { publish, join } = await startFleet();
  const rig = await join();
  const seat = `[[seats]]\ninstall = "${rig.id}"\nteam = "contractors"\n`;
  await publish({ version: 2, more: seat });
  await eventually(async () => (await rig.status()).hub).toMatchObject({ team: "contractors", signedSeat: true });
  await publish({ version: 3, more: `${seat}revoked = true` });
  await eventually(() => admitted(rig)).toBe(false);
});

test("two installs spend most of a pool and no more, and one that lost its database gets no second use", async () => {
  const { hub, model, join } = await startFleet({ staff: "pool = { usd_per_month = 0.02 }" });
  const [one, other] = [await join(), await join()];
  model.answer({ text: "1", usage: { input: 150, output: 50 } });
  let asked = 0;
  const spend = async (rig, most) => {
    const session = await rig.session();
    for (let served = 0; served < most; ) {
      const { outcome, reason } = await session.complete({ prefix: `let x${++asked} = ` });
      if (outcome === "served") served++;
      else if (/try again in a moment/.test(reason)) await rig.call("_garrison/hub/sync");
      else return reason;
    }
  };
  await spend(one, 5);
  await one.stop();
  for (const part of ["", "-wal", "-shm"]) rmSync(one.paths.database + part, { force: true });
  await one.start();
  await eventually(() => admitted(one)).toBe(true);
  expect(await hub.stateOf(one)).toBe("ok");
  for (const reason of await Promise.all([spend(one, 200), spend(other, 200)]))
    expect(reason).toContain("pool is spent");
  expect(model.requests.length * 200).toBeLessThanOrEqual(20_000);
  expect(model.requests.length * 200).toBeGreaterThan(16_000);
});

test("a turn whose requests are larger than a share of the pool is refused once at most, as it grows", async () => {
  const { model, join } = await startFleet({ staff: "pool = { usd_per_month = 0.08 }" });
  const rig = await join();
  const session = await rig.session();
  const text = "Some more words. ".repeat(600);
  expect((await session.prompt(text)).error.message).toContain("try again in a moment");
  await rig.call("_garrison/hub/sync");
  rig.write(`${rig.project}/notes.txt`, "A line of notes.\n".repeat(20));
  // A model takes longer than a sync, and each step here spends most of what it reserved.
  const step = async () => {
    await rig.call("_garrison/hub/sync");
    return { calls: [{ name: "read_file", arguments: { path: "notes.txt" } }], usage: { input: 4000, output: 3000 } };
  };
  model.queue(...Array(5).fill(step));
  expect(await session.prompt(text)).toMatchObject({ result: { stopReason: "end_turn" } });
  expect(model.requests).toHaveLength(6);
});

test("a restored hub gets its policy and entries back, and a restored install goes on after a reset", async () => {
  const { hub, publish, join } = await startFleet();
  const rig = await join();
  const restoreHub = await hub.snapshot();
  await rig.stop();
  cpSync(rig.home, `${rig.user}/backup`, { recursive: true });
  await rig.start();
  await publish({ version: 2 });
  await (await rig.session()).prompt();
  await rig.call("_garrison/trail/ship");
  await restoreHub();
  await eventually(async () => (await hub.api("GET /api/installs")).installs).toMatchObject([
    { state: "ok", policyVersion: 2 },
  ]);
  await eventually(async () => (await hub.api("GET /api/spend")).sum.usd).toBe(0.000015);

  await rig.stop();
  rmSync(rig.home, { recursive: true });
  cpSync(`${rig.user}/backup`, rig.home, { recursive: true });
  await rig.start();
  await eventually(async () => (await rig.status()).warnings.join()).toContain("garrison trail reset");
  expect((await rig.call("_garrison/trail/reset")).reset).toBe(true);
  await eventually(async () => (await rig.status()).shipping).toMatchObject({ pending: 0 });
});
