import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { makeGovernedRig, startPolicyServer } from "../../support/governed.ts";

async function revoked(trust) {
  const { rig, signer, bundle, decision } = await makeGovernedRig(trust);
  await rig.start();
  const seat = `[[seats]]\ninstall = "${(await rig.status()).install.id}"\nrevoked = true`;
  await rig.install(bundle(2, "", seat));
  const other = signer.bundle(rig.policy().replace('"acme"', '"other-team"'));
  return { rig, bundle, decision, other };
}

test.each(["name", "policy_url"])("with trust.%s, a revoked install cannot return by a release", async (key) => {
  const site = await startPolicyServer();
  const { rig, bundle, decision, other } = await revoked(`${key} = "${key === "name" ? "acme" : site.url}"`);
  expect(await decision()).toBe("seat");
  await rig.call("_garrison/policy/release");
  await rig.restart();
  for (const file of [other, bundle(1), bundle(2)])
    expect(await rig.install(file)).toMatchObject({ problem: "rejected" });
  expect(await decision()).toBe("policy");
  await rig.install(bundle(3));
  expect(await decision()).toBeUndefined();
});

test.each([
  ["", "installed"],
  ['name = "acme"', "rejected"],
])("after a release, another name from policy_url with %j is %s", async (name, outcome) => {
  const site = await startPolicyServer();
  const { rig, other } = await revoked(`${name}\npolicy_url = "${site.url}"`);
  await rig.call("_garrison/policy/release");
  site.body = other;
  expect(await rig.call("_garrison/policy/refresh")).toMatchObject({ outcome });
});

test("a stored bundle of another name stops counting once trust.name is set", async () => {
  const { rig, bundle, decision } = await makeGovernedRig();
  await rig.start();
  await rig.install(bundle(1));
  rig.configure(`${readFileSync(rig.paths.config, "utf8")}name = "other-team"`);
  await rig.restart();
  expect(await decision()).toBe("policy");
});

test("a refusal names its rule and what the user can do, and sends nobody to edit a bundle or a leaver to enrol", async () => {
  const { rig, bundle, decision } = await revoked("");
  await decision();
  await rig.install(bundle(3, "", 'models = ["big", "huge-*"]'));
  await decision();
  await rig.install(bundle(4, "", "[budget]\ntokens_per_day = 0"));
  await decision();
  const [seat, model, budget] = rig.trail("refusal");
  expect([seat.rule, model.rule, budget.rule]).toEqual(["seats", "endpoints", "tokens_per_day"]);
  expect(model.reason).toContain("It approves big, huge-* there; set model in garrison.toml");
  await rig.call("_garrison/policy/release");
  await decision();
  const released = rig.trail("refusal").at(-1);
  expect(released.reason).toContain("its bundle was released");
  expect(seat.reason + model.reason + released.reason).not.toMatch(/enrol|policy install|\[\[endpoints/);
});
