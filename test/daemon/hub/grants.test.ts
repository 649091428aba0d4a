import { generateKeyPairSync } from "node:crypto";
import { rmSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { HubClient } from "../../../daemon/hub/client.ts";
import { keyToText } from "../../../protocol/hub/signed.ts";
import { signBundle } from "../../../protocol/policy/bundle.ts";
import { createHttpClient } from "../../../system/net/client.ts";
import { requestIn, toolOf } from "../../support/gateway.ts";
import { startPolicyServer } from "../../support/governed.ts";
import { providerConfig } from "../../support/rig.ts";
import { makeFleetRig, pemOf, startFleet } from "../../support/scripted-hub.ts";

const HOUR = 3_600_000;
const stranger = generateKeyPairSync("ed25519").privateKey;
const eventually = (read) => expect.poll(read, { timeout: 10_000, interval: 25 });

test("a first sync brings the policy and a seat, and seals both", async () => {
  const { rig, hub, complete } = await startFleet();
  expect((await complete()).outcome).toBe("served");
  expect(await rig.status()).toMatchObject({
    install: { team: "staff" },
    hub: { url: hub.url, seat: "ok" },
    warnings: [],
  });
  expect(rig.trail("policy")).toMatchObject([{ action: "installed", via: "hub", signed: true }]);
  hub.set({ team: "contractors" });
  await eventually(() => rig.trail("hub")).toMatchObject([
    { action: "enrolled", url: hub.url, seat: "ok", team: "staff" },
    { action: "changed", team: "contractors" },
  ]);
  expect((await rig.cli("policy", "show", "--json")).json.effective.team).toBe("contractors");
});

test.each([
  ["a team that the policy lacks", { team: "admins" }, "names no team"],
  ["no team", { team: null }, "names no team"],
  ["a pending seat", { seat: "pending", team: null }, "pending"],
  ["a lapsed sign-in", { seat: "lapsed" }, "garrison enrol http"],
  ["a revoked seat", { seat: "revoked" }, "revoked"],
])("a grant with %s gives no work", async (_, grant, reason) => {
  const { rig, complete } = await startFleet({ grant });
  expect(await complete()).toMatchObject({ decision: "seat", reason: expect.stringContaining(reason) });
  expect(rig.model.requests).toEqual([]);
});

test("a grant for another key, request or hub, or by another key, neither seats nor revokes", async () => {
  const { hub, sync, complete } = await startFleet();
  const forgeries = [
    [{ key: keyToText(stranger) }, hub.key, "another install"],
    [{ request: "another-request" }, hub.key, "another request"],
    [{ hub: "https://other.example" }, hub.key, "another hub"],
    [{}, stranger, "no key in the policy"],
    [{}, hub.root, "no key in the policy"],
  ];
  for (const [held, offered, decision] of [
    ["ok", "revoked", undefined],
    ["revoked", "ok", "seat"],
  ]) {
    Object.assign(hub, { grant: { seat: held }, signer: hub.key });
    await sync();
    for (const [fields, signer, reason] of forgeries) {
      Object.assign(hub, { grant: { ...fields, seat: offered }, signer });
      expect((await sync()).reason).toContain(reason);
      expect((await complete()).decision).toBe(decision);
    }
  }
  hub.answer = ({ op }) => op === "sync" && [200, hub.replies[0]];
  expect((await sync()).reason).toContain("another request");
  expect((await complete()).decision).toBe("seat");
});

test("no status code revokes or renews, and the grant ends at the policy's limit for good", async () => {
  const { rig, hub, sync, complete } = await startFleet({ inHub: "grant_secs = 7200", grant: { lifeSecs: 1e9 } });
  const error = { error: { code: "revoked", message: "Go\u001b[2J\naway." } };
  for (const answer of [
    [401, error],
    [403, "Forbidden"],
    [500, ""],
    [200, "<html>"],
    [304, ""],
  ]) {
    hub.answer = () => answer;
    expect((await sync()).reason).toMatch(/^[ -~]+$/);
    expect((await complete()).outcome).toBe("served");
  }
  await hub.stop();
  rig.skewMs = 1.5 * HOUR;
  await rig.restart();
  expect((await complete()).outcome).toBe("served");
  await eventually(async () => (await rig.status()).warnings.join()).toMatch(
    /last sync with the hub failed.*grant ends at/,
  );
  rig.skewMs = 2 * HOUR;
  expect((await complete()).reason).toContain("grant ended");
  rig.skewMs = 0;
  expect((await complete()).decision).toBe("seat");
  await rig.restart();
  expect((await complete()).decision).toBe("seat");
  hub.answer = undefined;
  await hub.start();
  await eventually(async () => (await rig.status()).admission.completion.admitted).toBe(true);
});

test("a hub that limits its rate is given the pause that it asks for, up to half a minute", async () => {
  const { hub } = await startFleet();
  const http = createHttpClient({ env: {} });
  onTestFinished(() => http.close());
  const client = new HubClient(http, { id: "install", privateKey: hub.key });
  const error = { error: { code: "rate_limited", message: "Slow down." } };
  for (const [status, secs, waitMs] of [
    [429, "7", 7000],
    [429, "86400", 30_000],
    [500, "7", 0],
  ]) {
    hub.answer = () => [status, error, { "retry-after": secs }];
    await expect(client.about(hub.url, new AbortController().signal)).rejects.toMatchObject({
      outcome: "unreachable",
      waitMs,
    });
  }
});

test("a request keeps its id through a restart and a challenge, and a late answer lives from its first try", async () => {
  const { rig, hub, sync, complete } = await startFleet();
  hub.answer = ({ op }) => op === "sync" && [502, ""];
  await sync();
  const { id, token } = hub.sent("sync").at(-1);
  await rig.stop();
  rig.skewMs = 2 * HOUR;
  hub.requests.length = 0;
  hub.answer = (request) => {
    if (request.op !== "sync") return undefined;
    if (request.id !== id) return [502, ""];
    return request.challenge ? undefined : [200, { status: "challenge", challenge: "prove" }];
  };
  await rig.start();
  await eventually(() => hub.sent("sync").length).toBeGreaterThan(2);
  const [first, second, third] = hub.sent("sync");
  expect([first, second]).toMatchObject([
    { id, token },
    { id, token, challenge: "prove" },
  ]);
  expect(third.token).toContain(id);
  expect((await complete()).reason).toContain("grant ended");
});

test("a hub's bundle counts only if the root signed it and it is newer, even after a release", async () => {
  const { rig, hub, policy, sync } = await startFleet({ version: 5 });
  // The hub's key under [trust] must not make it a root.
  rig.write(`${rig.home}/hub.pub`, pemOf(hub.key));
  rig.configure(`${providerConfig(rig.model.url)}[trust]\nkeys = ["acme.pub", "hub.pub"]\nname = "acme"`);
  await rig.restart();
  expect((await rig.status()).admission.turn.reason).toContain("no key may sign both");
  const offers = [
    [() => hub.publish(rig.policy("", { version: 6 }), hub.key), "a hub's key"],
    [() => hub.publish(policy({ version: 6 }), stranger), "no valid signature"],
    [() => Object.assign(hub, { bundle: policy({ version: 6 }) }), "unsigned"],
    [() => hub.publish(policy({ version: 4 })), "lower than version 5"],
  ];
  for (const [offer, reason] of offers) {
    offer();
    expect((await sync()).reason).toContain(reason);
    expect((await rig.status()).policy.inForce.version).toBe(5);
  }
  expect(rig.trail("policy").filter(({ action, via }) => action === "rejected" && via === "hub")).toHaveLength(4);
  await rig.call("_garrison/policy/release");
  expect((await sync()).reason).toContain("lower than version 5");
});

test("a policy that drops the hub's key ends that key's grant, and one that rotates it brings its own", async () => {
  const { rig, hub, policy, sync, complete } = await startFleet();
  const rotated = policy({ version: 2, keys: [stranger] });
  await rig.install(signBundle(Buffer.from(rotated), [hub.root]));
  expect((await complete()).reason).toContain("no longer counts");
  hub.signer = stranger;
  await sync();
  expect((await complete()).outcome).toBe("served");
  expect((await rig.call("_garrison/hub/sync", { url: "http://127.0.0.1:1" })).reason).toContain(
    `names the hub ${hub.url}`,
  );
});

test("a signed seat's team and revocation outrank the grant", async () => {
  const { rig, hub, policy, sync, complete } = await startFleet();
  const seat = `[[seats]]\ninstall = "${(await rig.status()).install.id}"\nteam = "contractors"\n`;
  hub.publish(policy({ version: 2, more: seat }));
  for (const state of ["ok", "revoked"]) {
    hub.set({ seat: state });
    await sync();
    expect(await rig.status()).toMatchObject({
      install: { team: "contractors" },
      admission: { turn: { admitted: true } },
    });
  }
  hub.set({ seat: "ok" });
  hub.publish(policy({ version: 3, more: `${seat}revoked = true` }));
  await sync();
  expect((await complete()).reason).toContain('The policy "acme" has revoked');
});

test("a grant does not renew the grace of policy_url", async () => {
  const site = await startPolicyServer();
  const { rig, hub, sync, complete } = await makeFleetRig({ top: "offline_grace_secs = 3600" });
  rig.configure(`${providerConfig(rig.model.url)}[trust]\nkeys = ["acme.pub"]\npolicy_url = "${site.url}"`);
  site.body = hub.bundle;
  await rig.start();
  await eventually(async () => (await rig.status()).hub?.seat).toBe("ok");
  site.body = undefined;
  rig.skewMs = 2 * HOUR;
  expect((await sync()).hub.seat).toBe("ok");
  expect((await complete()).decision).toBe("policy_stale");
});

test("a revocation ends a turn and a gateway request in mid-stream, even while the database is locked", async () => {
  const { rig, hub } = await startFleet();
  const [session, tool] = [await rig.session(), await toolOf(rig)];
  rig.model.answer({ text: "So far", hang: true });
  const turn = session.prompt();
  const stream = await tool.open(...requestIn("chat", { stream: true, model: "tiny" }));
  const requests = await rig.model.waitForRequests(2);
  const database = rig.database().exec("BEGIN IMMEDIATE");
  hub.set({ seat: "revoked" });
  await Promise.all(requests.map(({ aborted }) => aborted));
  database.exec("ROLLBACK");
  expect((await turn).error).toMatchObject({ code: -32014, message: expect.stringContaining("revoked") });
  expect(Buffer.concat(await stream.toArray()).toString()).toContain("revoked");
  expect(rig.trail("turn")).toMatchObject([{ outcome: "refused" }]);
  await hub.stop();
  await rig.restart();
  expect((await rig.status()).hub.seat).toBe("revoked");
});

test("the end of the grant ends a running turn", async () => {
  const { rig, hub } = await startFleet({ grant: { lifeSecs: 3 } });
  rig.model.answer({ hang: true });
  const turn = (await rig.session()).prompt();
  await rig.model.waitForRequests(1);
  await hub.stop();
  expect((await turn).error.message).toContain("grant ended");
});

test("an install that lost its database finds its hub again by itself", async () => {
  const { rig, hub, complete } = await startFleet();
  await rig.stop();
  for (const part of ["", "-wal", "-shm"]) rmSync(rig.paths.database + part, { force: true });
  hub.requests.length = 0;
  await rig.start();
  await eventually(async () => (await complete()).outcome).toBe("served");
  expect(hub.sent("sync")[0]).toMatchObject({ token: null, lease: null, policy: null });
});

test("without policy_url, a refresh asks the hub", async () => {
  const { rig, hub, policy } = await startFleet();
  expect(await rig.call("_garrison/policy/refresh")).toMatchObject({ outcome: "unchanged", version: 1 });
  hub.publish(policy({ version: 2 }), stranger);
  expect((await rig.call("_garrison/policy/refresh")).outcome).toBe("rejected");
  await hub.stop();
  expect((await rig.call("_garrison/policy/refresh")).outcome).toBe("unreachable");
});
