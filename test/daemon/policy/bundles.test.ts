import { join } from "node:path";
import { expect, test } from "vitest";
import { makeGovernedRig, makeSigner } from "../../support/governed.ts";
import { providerConfig, startRig } from "../../support/rig.ts";

const HOUR = 3_600_000;
const expiring = (ms) => `expires = ${new Date(Date.now() + ms).toISOString()}`;

async function governed(top) {
  const made = await makeGovernedRig();
  await made.rig.start();
  expect(await made.decision()).toBe("policy");
  expect(await made.rig.install(made.bundle(7, top))).toMatchObject({ installed: true });
  return made;
}

test.each([
  ["an unsigned file", ({ rig }) => rig.policy("", { version: 8 }), /unsigned/],
  ["a wrong key", ({ rig }) => makeSigner().bundle(rig.policy("", { version: 8 })), /trusted key/],
  ["another name", ({ signer }) => signer.bundle('name = "other"\nversion = 8'), /name is "other"/],
  ["a lower version", ({ bundle }) => bundle(6), /version 6 is lower/],
  ["other bytes under the same version", ({ bundle }) => bundle(7, "# more"), /same version 7/],
  ["an expired bundle", ({ bundle }) => bundle(8, "expires = 2020-01-01"), /expired at 2020-01-01T00:00:00Z/],
  ["a truncated bundle", ({ bundle }) => bundle(8).slice(0, -20), /truncated/],
  ["a changed payload", ({ bundle }) => bundle(8).replace('"payload":"b', '"payload":"c'), /changed since/],
  ["stray characters in the payload", ({ bundle }) => bundle(8).replace('"payload":"', '"payload":"!'), /damaged/],
  [
    "another payload type",
    ({ rig, signer }) => signer.bundle(rig.policy("", { version: 8 }), { type: "x" }),
    /payloadType/,
  ],
  [
    "a misspelt key",
    ({ bundle }) => bundle(8, "", "[content]\nexclusoins = []"),
    /:7: unknown key "content.exclusoins".*"exclude"/,
  ],
  [
    "a bundle for a later Garrison",
    ({ bundle }) => bundle(8, 'min_version = "99.0.0"\nnew_key = 1'),
    /Upgrade Garrison/,
  ],
])("%s is rejected with its cause and sealed, and the policy in force stays", async (_name, make, cause) => {
  const made = await governed();
  const reason = expect.stringMatching(cause);
  expect(await made.rig.install(make(made))).toEqual({ installed: false, problem: "rejected", reason });
  expect(made.rig.trail().at(-1)).toMatchObject({ kind: "policy", action: "rejected", reason });
  expect((await made.rig.status()).policy.governance).toMatchObject({
    state: "governed",
    bundle: { name: "acme", version: 7 },
  });
  expect(await made.decision()).toBeUndefined();
});

test("URL-safe base64, a BOM and CRLF in the bundle or the key change nothing", async () => {
  const { rig, signer } = await makeGovernedRig();
  rig.write(join(rig.home, "acme.pub"), `\ufeff${signer.pem.replaceAll("\n", "\r\n")}`);
  await rig.start();
  const bundle = JSON.parse(signer.bundle(rig.policy("# ???>>>~~~"), { encoding: "base64url" }));
  expect(await rig.install(`\ufeff${JSON.stringify(bundle, null, 1).replaceAll("\n", "\r\n")}`)).toMatchObject({
    installed: true,
  });
});

test("the stored bundle is verified at each start; keys rotate, and the version floor outlives the old key", async () => {
  const { rig, decision } = await governed();
  const next = makeSigner();
  rig.write(join(rig.home, "next.pub"), next.pem);
  rig.configure(`${providerConfig(rig.model.url)}[trust]\nkeys = ["missing.pub", "next.pub"]`);
  await rig.restart();
  expect(await decision()).toBe("policy");
  expect(await rig.status()).toMatchObject({
    policy: { governance: { state: "ungoverned" } },
    warnings: [expect.stringContaining("missing.pub")],
  });
  expect((await rig.install(next.bundle(rig.policy("", { version: 6 })))).installed).toBe(false);
  expect((await rig.install(next.bundle(rig.policy("", { version: 7 })))).installed).toBe(true);
  await rig.restart();
  expect(await decision()).toBeUndefined();
});

test("editing the stored policy's text does not change what is enforced", async () => {
  const { rig, bundle, decision } = await governed();
  await rig.install(bundle(8, "seats_required = true"));
  rig.database().prepare("UPDATE policies SET source = ?").run(Buffer.from(rig.policy()));
  await rig.restart();
  expect(await decision()).toBe("seat");
});

test("removing [trust] leaves a bound install ungoverned until it is released, which is sealed", async () => {
  const { rig, decision } = await governed();
  rig.configure(providerConfig(rig.model.url));
  await rig.restart();
  expect(await decision()).toBe("policy");
  expect(await rig.install(rig.policy())).toMatchObject({
    installed: false,
    reason: expect.stringContaining("policy release"),
  });
  expect(await rig.call("_garrison/policy/release")).toMatchObject({
    released: { version: 7 },
    governance: { state: "standalone" },
  });
  expect(rig.trail().at(-1)).toMatchObject({ kind: "policy", action: "released", name: "acme" });
  expect(await decision()).toBeUndefined();
});

test("after a release under [trust], a bundle of another name is taken", async () => {
  const { rig, signer } = await governed();
  expect((await rig.call("_garrison/policy/release")).governance.state).toBe("ungoverned");
  expect((await rig.install(signer.bundle('name = "other"\nversion = 1'))).installed).toBe(true);
});

test("a bundle cannot be installed where there is no key to verify it", async () => {
  const { rig } = await startRig();
  expect(await rig.install(makeSigner().bundle(rig.policy()))).toMatchObject({
    problem: "rejected",
    reason: expect.stringContaining("[trust]"),
  });
});

test("expiry is warned of, then refuses at once; the clock set back does not revive it, and a newer bundle does", async () => {
  const top = expiring(HOUR);
  const { rig, bundle, decision } = await governed(top);
  expect((await rig.status()).warnings).toEqual([expect.stringContaining("expires at")]);
  rig.skewMs = 2 * HOUR;
  expect(await decision()).toBe("policy_stale");
  expect((await (await rig.session()).prompt()).error.code).toBe(-32015);
  rig.skewMs = 0;
  expect(await decision()).toBe("policy_stale");
  await rig.restart();
  expect((await rig.install(bundle(7, top))).installed).toBe(false);
  expect(await decision()).toBe("policy_stale");
  await rig.install(bundle(8, top));
  expect(await decision()).toBeUndefined();
});

test.each([
  ["unlisted, where seats are optional", "", () => '[[seats]]\ninstall = "other"\nrevoked = true', undefined],
  ["unlisted, where they are required", "seats_required = true", () => '[[seats]]\ninstall = "other"', "seat"],
  ["listed", "seats_required = true", (id) => `[[seats]]\ninstall = "${id}"\n${expiring(HOUR)}`, undefined],
  ["revoked", "", (id) => `[[seats]]\ninstall = "${id.toUpperCase()}"\nrevoked = true`, "seat"],
  ["expired", "", (id) => `[[seats]]\ninstall = "${id}"\n${expiring(-HOUR)}`, "seat"],
  [
    "listed, and also revoked",
    "",
    (id) => `[[seats]]\ninstall = "${id}"\n[[seats]]\ninstall = "${id}"\nrevoked = true`,
    "seat",
  ],
])("an install that is %s", async (_name, top, seats, decision) => {
  const { rig, session } = await startRig();
  await rig.install(rig.policy(seats((await rig.status()).install.id), { top }));
  expect((await session.complete()).decision).toBe(decision);
});

test("a locked database does not hold off a new bundle, which is stored later", async () => {
  const { rig, bundle, decision } = await governed();
  const other = rig.database().exec("BEGIN IMMEDIATE");
  expect((await rig.install(bundle(8, "seats_required = true"))).installed).toBe(true);
  expect(await decision()).toBe("seat");
  other.exec("ROLLBACK");
  await rig.restart();
  expect(await decision()).toBe("seat");
  expect(rig.trail("policy")).toHaveLength(2);
});
