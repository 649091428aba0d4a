import { createPublicKey, verify } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { DAY_MS } from "../../system/clock.ts";
import { startTestHub } from "../support/hub.ts";

const refusal = (rule = "usd_per_month") => ({ kind: "refusal", gate: "budget", rule, team: "staff" });

function sealMany(install, count, fields = refusal()) {
  for (let index = 0; index < count; index++) install.seal(fields);
}

/** Returns a second holder of an install's key, with the same token and the first `entries` of its trail. */
function copyOf(hub, install, entries = install.lines.length) {
  const [genesis, ...rest] = install.lines.slice(0, entries).map((line) => JSON.parse(line));
  const copy = hub.simulate({ privateKey: install.privateKey, since: Date.parse(genesis.time) });
  for (const { seq, time, prev, hash, ...fields } of rest) copy.seal(fields, Date.parse(time));
  return Object.assign(copy, { grant: install.grant, held: install.held });
}

test("a backlog arrives in batches, and is cosigned as C2SP has it once the hub has all of it", async () => {
  const hub = await startTestHub();
  const install = await hub.install();
  sealMany(install, 700);
  const partly = await install.sync();
  expect([partly.grant.trail.size, partly.cosigned]).toEqual([502, undefined]);
  const { grant, cosigned } = await install.sync();
  expect(grant.trail.size).toBe(702);

  const [body, lines] = cosigned.split("\n\n");
  const [, name, id, material] = /^([^+]+)\+([^+]+)\+(.+)$/.exec(hub.witnessKey);
  const bytes = Buffer.from(lines.split("\n")[1].replace(`— ${name} `, ""), "base64");
  const key = Buffer.from(material, "base64");
  expect([bytes.length, bytes.toString("hex", 0, 4), key[0]]).toEqual([76, id, 4]);
  const publicKey = createPublicKey({
    key: { kty: "OKP", crv: "Ed25519", x: key.toString("base64url", 1) },
    format: "jwk",
  });
  expect(
    verify(
      null,
      Buffer.from(`cosignature/v1\ntime ${bytes.readBigUInt64BE(4)}\n${body}\n`),
      publicKey,
      bytes.subarray(12),
    ),
  ).toBe(true);
});

test("an export verifies with no hub, and a history that its owner wrote again does not", async () => {
  const hub = await startTestHub();
  const install = await hub.install();
  const rewriter = copyOf(hub, install);
  sealMany(install, 450, refusal("naïve \u{1f600} \0"));
  await install.sync();
  expect((await hub.cli("hub", "export", "--install", install.id, "--out", "out")).code).toBe(0);
  expect((await hub.cli("hub", "export", "--install", install.id, "--out", "out")).stderr).toContain(
    "never overwritten",
  );
  await hub.stop();
  const [file, checkpoint] = ["trail.jsonl", "trail.checkpoint"].map((name) => join(hub.folder, "out", name));
  const check = (witness = hub.witnessKey) =>
    hub.cli("trail", "verify", file, "--key", install.trailKey, "--witness", witness);
  expect(readFileSync(file, "utf8")).toBe(`${install.lines.join("\n")}\n`);
  expect(await check()).toMatchObject({ code: 0, stdout: expect.stringContaining("cosigned entries 1 to 452") });
  expect(await check(hub.logKey)).toMatchObject({ code: 2, stderr: expect.stringContaining("witness's key") });

  sealMany(rewriter, 450, refusal("harmless"));
  writeFileSync(file, `${rewriter.lines.join("\n")}\n`);
  const cosignature = readFileSync(checkpoint, "utf8").split("\n").at(-2);
  for (const borrowed of ["", `${cosignature}\n`]) {
    writeFileSync(checkpoint, rewriter.checkpoint() + borrowed);
    expect(await check()).toMatchObject({ code: 4, stdout: expect.stringContaining("no valid cosignature") });
  }
  expect((await hub.cli("trail", "verify", file, "--key", install.trailKey)).code).toBe(0);
});

test("a batch with one bad line is not taken, and accuses nobody", async () => {
  const hub = await startTestHub();
  const [install, other] = [await hub.install(), await hub.install()];
  const early = install.checkpoint();
  sealMany(install, 3);
  const [a, b, c] = install.lines.slice(2);
  for (const [lines, problem, checkpoint = install.checkpoint()] of [
    [[a, b.replace("budget", "bodget"), c], "Line 2 of those sent is not valid: its content does not match"],
    [[a, c], "removed, inserted or moved"],
    [[a], "does not cover entry 3", early],
    [[a], "not signed by this install", other.checkpoint()],
    [[a], "not one of a Garrison trail", "nonsense"],
    [Array(501).fill(a), "at most 500"],
  ]) {
    const { grant, trailProblem } = await install.sync({ trail: { checkpoint, lines: lines.join("\n") } });
    expect([trailProblem, grant.trail.size, grant.flag]).toEqual([expect.stringContaining(problem), 2, null]);
  }
  expect((await install.sync()).grant.trail.size).toBe(5);
});

test("a lost reply, a late request and a recorded one flag nothing, and count nothing twice", async () => {
  const hub = await startTestHub();
  const install = await hub.install();
  install.seal({ kind: "turn", usd: 1, team: "staff" });
  const first = install.signSync();
  await Promise.all([install.send("sync", first), install.send("sync", first)]);
  sealMany(install, 2);
  await install.sync();
  expect((await install.send("sync", first)).status).toBe("granted");
  await install.sync();
  for (const _ of [1, 2]) expect((await install.send("sync", first)).status).toBe("challenge");
  expect((await install.sync()).grant).toMatchObject({ flag: null, trail: { size: 5 } });
  expect((await hub.api("GET /api/spend")).sum.usd).toBe(1);
  expect((await hub.log()).filter(({ action }) => action === "taken_over")).toEqual([]);
});

test("an install is silent after a grant's life, and ok when it is back", async () => {
  const hub = await startTestHub();
  const install = await hub.install();
  hub.skewMs = 3 * DAY_MS - 60_000;
  expect(await hub.stateOf(install)).toBe("ok");
  hub.skewMs = 3 * DAY_MS;
  expect((await hub.api("GET /api/installs", { query: { state: "silent" } })).total).toBe(1);
  await install.sync();
  expect(await hub.stateOf(install)).toBe("ok");
});

test.each([
  ["fewer entries", 1, "rolled_back"],
  ["as many entries", 3, "forked"],
  ["more entries", 6, "forked"],
])("another history with %s is noticed, and its proof kept", async (_, count, state) => {
  const hub = await startTestHub();
  const install = await hub.install();
  const rewriter = copyOf(hub, install);
  sealMany(install, 3);
  const { grant, cosigned } = await install.sync();
  sealMany(Object.assign(rewriter, { grant }), count, refusal("harmless"));
  const reply = await rewriter.sync();
  expect([reply.grant.flag, reply.grant.trail.size, reply.cosigned]).toEqual([state, 5, undefined]);
  const shown = await hub.api("GET /api/installs/:id", { params: install });
  expect([shown.state, shown.flag.proof.slice(0, 2)]).toEqual([state, [cosigned, rewriter.checkpoint()]]);
});

test("two live holders of one key are a fork, which stops cosigning and lending until it is cleared", async () => {
  const hub = await startTestHub({ policy: { staff: "pool = { usd_per_month = 100 }" } });
  const install = await hub.install();
  const clone = copyOf(hub, install);
  await install.sync();
  const woken = install.wait();
  expect((await clone.sync()).grant.flag).toBe(null);
  expect(await woken).toBe(true);
  install.seal(refusal());
  const { freeUsd } = (await hub.api("GET /api/pools")).pools[0];
  for (const each of [install, install, clone]) {
    const { grant, cosigned } = await each.sync({ need: 50e6 });
    expect([grant.flag, grant.lease, cosigned]).toEqual(["forked", null, undefined]);
  }
  expect((await hub.api("GET /api/pools")).pools[0].freeUsd).toBe(freeUsd);
  await hub.api("POST /api/installs/:id/clear", { params: install });
  expect(await install.sync()).toMatchObject({ grant: { flag: null }, cosigned: expect.stringContaining("witness") });
});

test("an honest reset is followed, and one that hides entries is not excused", async () => {
  const hub = await startTestHub();
  const [honest, hider] = [await hub.install(), await hub.install()];
  const firstKey = honest.trailKey;
  sealMany(honest, 4);
  honest.reset();
  expect((await honest.sync()).grant).toMatchObject({
    flag: null,
    trail: { origin: `garrison/${honest.id}/2`, size: 1 },
  });
  const exported = await hub.cli("hub", "export", "--install", honest.id, "--out", "out", "--json");
  expect(exported.json.trails).toEqual([
    { file: "out/trail.jsonl", key: honest.trailKey, missing: 0 },
    { file: "out/trail-1.jsonl", key: firstKey, missing: 4 },
  ]);

  const shorter = copyOf(hub, hider);
  sealMany(hider, 4);
  shorter.grant = (await hider.sync()).grant;
  shorter.reset();
  expect((await shorter.sync()).grant.flag).toBe("rolled_back");
  await hub.api("POST /api/installs/:id/clear", { params: hider });
  expect((await shorter.sync()).grant.flag).toBe(null);
  hider.grant = shorter.grant;
  expect((await hider.sync()).trailProblem).toContain("a trail that it had replaced");
});

test("every change and every export is in the hub's log, which verifies and keeps one order", async () => {
  const hub = await startTestHub();
  const install = await hub.install();
  await Promise.all(Array.from({ length: 20 }, () => hub.token()));
  await hub.api("POST /api/rollout", { body: { halt: true } });
  await hub.api("GET /api/trails/:id/:number", { params: { id: install.id, number: 1 } });
  await hub.cli("hub", "revoke", install.id);
  await hub.cli("hub", "export", "--log", "--out", "log");
  const wanted = [
    "kind=hub_policy,action=published,version=1,by=first-admin",
    "kind=hub_policy,action=halted",
    `kind=hub_export,install=${install.id}`,
    `kind=hub_install,action=revoked,install=${install.id}`,
    "kind=hub_export,what=log",
  ].flatMap((filter) => ["--require", filter]);
  expect(await hub.cli("trail", "verify", "log/trail.jsonl", "--key", hub.logKey, ...wanted)).toMatchObject({
    code: 0,
    stderr: "",
  });
  expect((await hub.log()).filter(({ use }) => use === "enrolment")).toHaveLength(21);
});
