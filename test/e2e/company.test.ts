import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { approving, call, calling, gitIn } from "../support/agent.ts";
import { PAYMENTS } from "../support/company.ts";
import { toolOf } from "../support/gateway.ts";
import { makeSigner } from "../support/governed.ts";
import { startMockModel } from "../support/mock-model.ts";
import { runRecipe } from "../support/recipe.ts";
import { makeRig } from "../support/rig.ts";

const DAY = 86_400_000;
const PEOPLE = { ada: "staff", cy: "contractors", rae: "research" };
const dayAfter = (days) => new Date(Date.now() + days * DAY).toISOString();

function policyOf(models, seats) {
  const endpoint = (id, more = "") =>
    `[[endpoints]]\nid = "${id}"\nbase_url = "${models[id].url}"\nmodels = ["${id}-1"]\nusd_per_million = { input = 2, output = 8 }\n${more}`;
  return `name = "acme"
version = 1
${endpoint("cloud")}${endpoint("onprem")}${endpoint("frontier", "default = false")}
[sandbox]
required = false
[gateway]
keys = true
[retention]
session_days = 45
[[commands]]
id = "no-tags"
match = "git tag"
decision = "deny"
[[teams]]
name = "staff"
[[teams]]
name = "contractors"
endpoints = ["onprem"]
[[teams]]
name = "research"
endpoints = ["frontier", "onprem"]
[[repositories]]
id = "payments"
match = "git.acme.example/payments/*"
endpoints = ["onprem"]
[[exceptions]]
id = "release-week"
rule = "no-tags"
team = "staff"
expires = ${dayAfter(7)}
${seats.join("")}`;
}

/** Everyone has the same config, with every provider. Their projects are the payments repository, and a prototype. */
async function install(models, signer) {
  const providers = Object.entries(models).map(
    ([id, { url }]) => `[providers.${id}]\ntype = "openai-compatible"\nbase_url = "${url}"\nmodel = "${id}-1"\n`,
  );
  const config = `default_provider = "cloud"\n${providers.join("")}[completion]\ndeadline_ms = 20000\n`;
  const rig = await makeRig({ config: () => `${config}[trust]\nkeys = ["acme.pub"]\n` });
  rig.write(join(rig.home, "acme.pub"), signer.pem);
  const git = gitIn(rig);
  git("init", "-q");
  git("remote", "add", "origin", "git@git.acme.example:payments/api.git");
  git("commit", "-q", "--allow-empty", "-m", "Begin");
  const prototype = join(rig.write("../prototype/a.js", ""), "..");
  await rig.start();
  return Object.assign(rig, { git, prototype, config, id: (await rig.status()).install });
}

async function dayOfWork(rig, model) {
  for (const cwd of [rig.project, rig.prototype]) {
    const session = await rig.session({ cwd });
    expect(await session.complete({ uri: rig.uri(join(cwd, "a.js")) })).toMatchObject({ completion: "ok" });
    expect((await session.prompt()).result.stopReason).toBe("end_turn");
  }
  const tool = await toolOf(rig, { cwd: rig.prototype, label: "aider" });
  expect(await tool.ask("chat", { model })).toMatchObject({ status: 200 });
  return tool;
}

test("a quarter at a company: the exported trails answer both of the auditor's questions", {
  timeout: 300_000,
}, async () => {
  const models = { cloud: await startMockModel(), frontier: await startMockModel(), onprem: await startMockModel() };
  onTestFinished(() => Promise.all(Object.values(models).map((model) => model.close())));
  const signer = makeSigner();
  const rigs = {};
  for (const name of Object.keys(PEOPLE)) rigs[name] = await install(models, signer);
  const { ada, cy, rae } = rigs;
  const seats = Object.entries(PEOPLE).map(
    ([name, team]) => `[[seats]]\ninstall = "${rigs[name].id.id}"\nteam = "${team}"\nowner = "${name}"\n`,
  );
  const policy = policyOf(models, seats);
  for (const rig of Object.values(rigs)) await rig.install(signer.bundle(policy));

  for (const day of [0, 40, 80]) {
    for (const rig of Object.values(rigs)) {
      rig.skewMs = day * DAY;
      await rig.restart();
    }
    await dayOfWork(ada, "cloud-1");
    await dayOfWork(rae, "frontier-1");
    expect(await (await dayOfWork(cy, "onprem-1")).ask("chat", { model: "cloud-1" })).toMatchObject({ status: 402 });

    const session = await ada.session();
    approving(session.client, "allow_once");
    const commit = `echo ${day} > f${day} && git add . && git -c user.name=A -c user.email=a@example.com commit -qm agent-${day}`;
    models.onprem.queue(
      calling(call("bash", { command: commit })),
      calling(call("bash", { command: `git tag v${day}` })),
    );
    await session.prompt("Commit and tag.");
    ada.git("commit", "-q", "--allow-empty", "-m", `person-${day}`);
  }
  expect(ada.git("tag")).toBe("v0");
  expect(ada.trail("tool").filter(({ exception }) => exception === "release-week")).toHaveLength(1);
  expect(ada.trail("erased")).toHaveLength(3);

  // The auditor has a clone, the policy, the keys and the exports, and none of anyone's other files.
  const auditor = await makeRig();
  gitIn(auditor)("clone", "-q", ada.project, ".");
  auditor.write("policy.toml", policy);
  const usage = {};
  const handIn = async (name) => {
    usage[name] = (await rigs[name].call("_garrison/usage", { days: 100 })).rows;
    await rigs[name].stop();
    auditor.write(`keys/${name}.vkey`, rigs[name].id.key);
    expect(await rigs[name].cli("trail", "export", "--out", join(auditor.project, "evidence", name))).toMatchObject({
      code: 0,
    });
  };
  for (const name of Object.keys(PEOPLE)) await handIn(name);
  const env = { FROM: dayAfter(-1).slice(0, 10), TO: dayAfter(90).slice(0, 10) };
  const audit = () => runRecipe("docs/audit.md", auditor.project, { env, section: "## 2.", until: "## 5." });
  const { code, output } = await audit();
  expect(code, output).toBe(0);
  expect(output.match(/approves: \d turns, 3 gateway requests, 6 completions/g)).toHaveLength(3);
  expect(output).not.toContain("before totals existed");
  expect(output.match(/(?<= garrison +entry .* )\w+-\d+$/gm)).toEqual(["agent-80", "agent-40", "agent-0"]);
  expect(output).toContain("made 3 of the 7 commits");
  expect(readFileSync(join(auditor.project, "report.html"), "utf8")).toContain(`rae<small>${rae.id.id}`);

  const trails = Object.keys(PEOPLE).map((name) => `evidence/${name}/trail.jsonl`);
  const report = async (...more) =>
    (await auditor.cli("trail", "report", ...trails, "--out", "r.html", "--json", ...more)).json;
  const { teams, repositories, agents, models: byModel } = await report();
  const row = (rows, name) => rows.find((each) => each.name === name);
  const total = (name, field) => usage[name].reduce((sum, each) => sum + each[field], 0);
  for (const [name, team] of Object.entries(PEOPLE))
    expect(row(teams, team)).toMatchObject({
      tokens: total(name, "tokens"),
      usd: expect.closeTo(total(name, "usd"), 7),
    });
  expect(Object.keys(PEOPLE).map((name) => row(teams, PEOPLE[name]).refusals)).toEqual([2, 3, 0]);
  expect(row(repositories, PAYMENTS)).toMatchObject({ completions: 9, turns: 12, refusals: 2 });
  expect(row(agents, "aider")).toMatchObject({ requests: 9, refusals: 3 });
  expect(row(byModel, "frontier-1")).toMatchObject({ turns: 3, requests: 3, completions: 3 });
  expect((await report("--from", dayAfter(30), "--to", dayAfter(50))).spend).toMatchObject({
    completions: 6,
    turns: 7,
    requests: 3,
  });

  // The contractor drops the company's policy, and takes a single completion from the cloud.
  await cy.start();
  await cy.call("_garrison/policy/release", {});
  cy.configure(cy.config);
  await cy.restart();
  const rogue = await cy.session({ cwd: cy.prototype });
  expect(await rogue.complete({ uri: cy.uri(join(cy.prototype, "a.js")) })).toMatchObject({ completion: "ok" });
  await handIn("cy");
  const failure = `the model cloud-1 at ${models.cloud.url}, which the policy "acme", version 1, does not approve for the team "contractors": 1 completion`;
  expect(await audit()).toMatchObject({ code: 5, output: expect.stringContaining(failure) });
});
