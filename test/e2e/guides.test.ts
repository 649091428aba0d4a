import { once } from "node:events";
import { copyFileSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { call, calling } from "../support/agent.ts";
import { newcomer } from "../support/first-hour.ts";
import { freePort } from "../support/postgres.ts";
import { blocksOf, runRecipe, runScript } from "../support/recipe.ts";
import { makeRig } from "../support/rig.ts";

// Step 6 needs bubblewrap, so test/real/first-hour.test.ts runs it.
test("the developer's guide runs as written, and the auditor's on its trail", { timeout: 180_000 }, async () => {
  const { model, env, shop, follow } = await newcomer();
  expect(await follow(1)).toContain("admitted");
  model.queue("42;");
  expect(await follow(2)).toContain("42;");
  expect(await follow(3)).toMatch(/exit 3.*allow.*npm test.*ask.*git push/s);
  expect(await follow(4)).toMatch(/deny.*no-publish/s);
  model.queue("It adds up.", calling(call("write_file", { path: "NOTES.md", content: "It adds up.\n" })));
  expect(await follow(5)).toContain("+It adds up.");
  expect(existsSync(join(shop, "NOTES.md"))).toBe(false);
  expect(await follow(7)).toMatch(/refusal.*write_file/s);
  expect(model.requests.map(({ raw }) => raw).join()).not.toContain("Summer2024");

  copyFileSync(join(env.HOME, ".config/garrison/policy.toml"), join(shop, "policy.toml"));
  await runScript("git commit -q --allow-empty -m Begin", shop, env);
  const { code, output } = await runRecipe("docs/audit.md", shop, { env: { ...env, FROM: "1d", TO: "2099-01-01" } });
  expect(code, output).toBe(0);
  expect(output).toMatch(/approves: 2 turns.* 1 completion/);
  expect(readFileSync(join(shop, "report.html"), "utf8")).toContain("qwen");
});

test("the lead's guide runs as written", { timeout: 180_000 }, async () => {
  const rig = await makeRig({ home: "project/laptop" });
  await runScript("rm laptop/garrison.toml", rig.project);
  const values = { "http://127.0.0.1:11434/v1": rig.model.url, ":8700": `:${await freePort()}` };
  const filled = (text) => text.replace(/\b[A-Z]+\b|http:\S+:11434\/v1|:8700/g, (word) => values[word] ?? word);
  const [policy] = blocksOf("docs/first-fleet.md", { language: "toml" });
  const [init, serve, publish, enrol, ask, approve, change, revoke, ...rest] = blocksOf("docs/first-fleet.md");
  expect(rest).toEqual([]);
  let exported = "";
  async function follow(block) {
    const { code, output } = await runScript(exported + filled(block), rig.project, { HOME: rig.user });
    expect(code, output).toBe(0);
    exported += filled(block).match(/^export .*\n/m) ?? "";
    return output;
  }

  const made = await follow(init);
  rig.write("policy.toml", filled(policy) + /\[hub\]\n.*\n.*\n/.exec(made)[0]);
  [values.TOKEN] = /garrison_api_\S+/.exec(made);
  [values.FINGERPRINT] = /\b[\da-f]{64}\b/.exec(made);
  const hub = rig.spawn(serve.trim().split(" ").slice(1));
  onTestFinished(() => void hub.kill());
  expect(String(await once(hub.stderr, "data"))).toContain("listening");
  expect(await follow(publish)).toMatch(/deny.*no-publish/s);

  const enrolled = await follow(enrol);
  expect(enrolled).toContain('in the team "engineering": governed, "acme" version 1');
  [, values.INSTALL] = /^(\w+) .* engineering +ok +1 /m.exec(enrolled);
  expect((await rig.status()).install.id).toBe(values.INSTALL);
  [values.REQUEST] = /\b[\da-f]{24}\b/.exec(await follow(ask));
  expect(await follow(approve)).toMatch(/\bask\b.*no-publish/s);
  expect(await follow(change)).toMatch(/Tightens:.*billing\//s);
  expect(await follow(revoke)).toMatch(/revoked.*exit 3/s);
  expect(rig.model.requests).toHaveLength(1);
});
