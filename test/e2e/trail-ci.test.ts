import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { makeTrail } from "../../scripts/bench/trail-maker.ts";
import { runRecipe } from "../support/recipe.ts";
import { DENY_ALL, startRig } from "../support/rig.ts";

test("the CI recipe runs as written", async () => {
  const { rig, session } = await startRig();
  const at = (path) => join(rig.project, path);
  const from = (section) => runRecipe("docs/audit.md", rig.project, { env: { GARRISON_HOME: rig.home }, section });
  const excluding = (version) => rig.install(rig.policy('[content]\nexclude = ["vault/"]', { version }));
  const touchVault = () => session.complete({ uri: rig.uri("vault/a.js") });
  await excluding(1);
  expect(await touchVault()).toMatchObject({ decision: "content" });
  expect(await from("### Once")).toMatchObject({ code: 0 });

  await rig.install(DENY_ALL);
  expect(await session.complete()).toMatchObject({ decision: "policy" });
  expect(await from("### Before every run")).toMatchObject({ code: 0 });
  const passed = readFileSync(at("audit/trail.checkpoint"), "utf8");

  await excluding(2);
  await touchVault();
  expect(await from("### Before every run")).toMatchObject({ code: 5 });
  cpSync(at("first"), at("audit"), { recursive: true });
  expect(await from("### On every run")).toMatchObject({ code: 4, output: expect.stringContaining("older copy") });
  makeTrail(at("audit/trail.jsonl"), 30);
  expect(await from("### On every run")).toMatchObject({ code: 4, output: expect.stringContaining("not belong") });
  expect(readFileSync(at("state/last.checkpoint"), "utf8")).toBe(passed);
});

test("verify and prove work while the daemon seals without a pause", async () => {
  const { rig, session } = await startRig();
  await rig.install(DENY_ALL);
  await session.complete();
  const { key } = (await rig.status()).install;
  let loading = true;
  const load = (async () => {
    while (loading) await session.complete();
  })();
  try {
    for (let round = 0; round < 3; round++) {
      const { code, json } = await rig.cli("trail", "verify", "--key", key, "--require", "kind=refusal", "--json");
      expect({ code, covered: json.checkpoint.size }).toEqual({ code: 0, covered: json.entries });
    }
    const latest = (await rig.status()).audit.sequence;
    expect((await rig.cli("trail", "prove", String(latest), "--out", "p")).code).toBe(0);
    expect(await rig.cli("trail", "check-proof", "p", "--key", key, "--json")).toMatchObject({ json: { seq: latest } });
  } finally {
    loading = false;
    await load;
  }
});
