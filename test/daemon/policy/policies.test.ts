import { createHash } from "node:crypto";
import { expect, test } from "vitest";
import { DENY_ALL, providerConfig, startRig } from "../../support/rig.ts";

test("an installed policy applies at once to open sessions, is sealed, and survives a restart", async () => {
  const { rig, session } = await startRig();
  expect((await session.complete()).outcome).toBe("served");
  const checksum = createHash("sha256").update(DENY_ALL).digest("hex");
  expect(await rig.install(DENY_ALL)).toMatchObject({ checksum, warnings: [expect.stringContaining('"mock"')] });
  expect(await rig.install(DENY_ALL)).toMatchObject({ installed: true, changed: false });
  expect((await session.complete()).decision).toBe("policy");
  await rig.restart();
  expect((await (await rig.session()).complete()).decision).toBe("policy");
  expect(rig.trail("policy")).toMatchObject([{ action: "installed", name: "acme", version: 1, checksum }]);
});

test("an invalid policy is named by line and key, and the one in force stays", async () => {
  const { rig, session } = await startRig();
  expect(await rig.install(rig.policy('modles = ["x"]'))).toEqual({
    installed: false,
    problem: "invalid",
    reason: 'policy.toml:6: unknown key "endpoints.modles". The nearest known key is "models".',
  });
  expect((await session.complete()).outcome).toBe("served");
});

test("a stored policy that cannot be read refuses all work, until another is installed", async () => {
  const { rig } = await startRig({ config: () => "" });
  await rig.install(DENY_ALL);
  rig.database().prepare("UPDATE policies SET source = ?").run(Buffer.from(rig.policy()));
  await rig.restart();
  const session = await rig.session();
  expect(await session.complete()).toMatchObject({
    decision: "policy",
    reason: expect.stringContaining("cannot be read"),
  });
  await rig.install(DENY_ALL);
  expect((await session.complete()).outcome).toBe("empty");
});

test("a change that a crash left unsealed is sealed at the next start", async () => {
  const { rig } = await startRig();
  await rig.install(DENY_ALL);
  rig.database().exec("UPDATE policies SET sealed = 0");
  await rig.restart();
  await rig.restart();
  expect(rig.trail("policy")).toHaveLength(2);
});

test("with [trust] there is no falling back to a local policy", async () => {
  const { rig } = await startRig();
  await rig.install(rig.policy());
  rig.configure(`${providerConfig(rig.model.url)}[trust]\nkeys = ["acme.pub"]\n`);
  await rig.restart();
  expect(await rig.install(rig.policy())).toMatchObject({ installed: false, problem: "rejected" });
  expect((await (await rig.session()).complete()).decision).toBe("policy");
  expect((await rig.status()).policy.governance.state).toBe("ungoverned");
});
