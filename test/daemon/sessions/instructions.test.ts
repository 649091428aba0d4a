import { symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { call, calling } from "../../support/agent.ts";
import { lastSent } from "../../support/commands.ts";
import { startRig, TOKEN } from "../../support/rig.ts";

test("the model gets CLAUDE.md and AGENTS.md, once each, and a folder's when it works there", async () => {
  const { rig, model, session } = await startRig();
  const files = {
    "AGENTS.md": "rule-agents",
    "CLAUDE.md": Buffer.from("\uFEFFrule-claude\r\n", "utf16le"),
    "web/AGENTS.md": `rule-web ${TOKEN}`,
    "web/src/CLAUDE.md": "rule-src",
    "web/src/a.js": "",
    "api/CLAUDE.md": "rule-api",
    "web/node_modules/x/AGENTS.md": "rule-dependency",
  };
  for (const [path, text] of Object.entries(files)) rig.write(path, text);
  symlinkSync("AGENTS.md", join(rig.project, "web/CLAUDE.md"));
  const rules = () => lastSent(model).match(/rule-[a-z]+/g);
  await session.prompt();
  expect(rules()).toEqual(["rule-agents", "rule-claude"]);
  const system = model.requests[0].body.messages[0];

  model.queue(
    calling(call("read_file", { path: "web/src/a.js" }), call("list_directory", { path: "web/node_modules/x" })),
  );
  await session.prompt();
  expect(rules()).toEqual(["rule-agents", "rule-claude", "rule-web", "rule-src"]);
  expect(lastSent(model)).toContain("From web/AGENTS.md");
  expect(model.requests.at(-1).body.messages[0]).toEqual(system);
  expect(rig.leaks()).not.toContain(TOKEN);

  await rig.install(rig.policy('[content]\nexclude = ["web/src/CLAUDE.md"]'));
  await session.prompt();
  expect(rules()).toEqual(["rule-agents", "rule-claude", "rule-web"]);
});

test("only the latest 200 folders give instructions", async () => {
  const { rig, model, session } = await startRig();
  const deep = `${"d/".repeat(200)}a.js`;
  for (const path of ["early/AGENTS.md", deep]) rig.write(path, "rule-early");
  model.queue(calling(call("list_directory", { path: "early" }), call("list_directory", { path: dirname(deep) })));
  await session.prompt();
  expect(lastSent(model)).not.toContain("rule-early");
});

test("a secret in the instructions is redacted before they are cut, so that no half of it is sent", async () => {
  const { rig, model } = await startRig();
  for (const pad of [0, 20]) {
    rig.write("AGENTS.md", `${"x".repeat(pad)} ${`${TOKEN} `.repeat(2000)}`);
    await (await rig.session()).prompt();
    expect(lastSent(model)).toContain("The rest was cut");
  }
  expect(rig.leaks()).not.toContain(TOKEN.slice(0, 8));
});
