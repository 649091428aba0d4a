import { readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { pemKey, seeded } from "../../scripts/quality/secret-samples.ts";
import { approving, call, calling, results } from "../support/agent.ts";
import { prose } from "../support/excluded.ts";
import { providerConfig, startRig } from "../support/rig.ts";

const draw = seeded(4);
const OWN = `acme_live_${draw(32, "0123456789abcdef")}`;
const patterns = (example) =>
  `[[content.patterns]]\nid = "acme-v2"\nregex = 'acme_live_[0-9a-f]{32}'\nexamples = ["${example}"]\n`;
const PATTERNS = patterns(`acme_live_${"0".repeat(32)}`);

test("a company's format is kept from the model, the trail and saved contexts, and survives an edit", async () => {
  const { rig, model, session } = await startRig();
  await rig.install(rig.policy(PATTERNS));
  const password = draw(20);
  const keyTail = pemKey(draw).split("\n").slice(-20);
  const file = `licence ${OWN}\nDB_PASSWORD=${password}\nport 1\n`;
  rig.write("app.conf", file);
  rig.write(OWN, "");
  approving(session.client, "allow_once");

  await session.complete({ prefix: `use("${OWN}");\n` });
  model.queue(calling(call("read_file", { path: "app.conf" })));
  await session.prompt(`Why is ${OWN} refused with this?\n  ${keyTail.join("\n  ")}`);
  const [own, named] = results(model)
    .at(-1)
    .match(/\[REDACTED:.*?\]/g);
  expect([own, named]).toEqual([expect.stringContaining(":acme-v2:"), expect.stringContaining(":password:")]);

  const content = `licence ${own}\nDB_PASSWORD=${named}\nport 2\n`;
  model.queue(
    calling(
      call("write_file", { path: "app.conf", content }),
      call("read_file", { path: OWN }),
      call("bash", { command: `git ${OWN}; ./${OWN} --${OWN}; cat ${OWN}` }),
    ),
  );
  await session.prompt();
  expect(readFileSync(join(rig.project, "app.conf"), "utf8")).toBe(file.replace("port 1", "port 2"));

  const context = { sessionId: session.id, name: "Licence", description: "Ours", body: `Use ${OWN}` };
  await session.client.call("_garrison/context/save", context);
  const { contexts } = await session.client.call("_garrison/context/export", { sessionId: session.id });
  expect(contexts[0].body).toBe(`Use ${own}`);

  expect(rig.trail("turn")[0].secrets).toEqual(["acme-v2", "private-key"]);
  const everything = model.requests.map(({ raw }) => raw).join() + JSON.stringify(rig.trail("tool"));
  for (const secret of [OWN, password, ...keyTail.slice(0, -1)]) expect(everything).not.toContain(secret);
});

test("a company's format in the name of an excluded file is kept from its refusal and from the trail", async () => {
  const { rig, session } = await startRig();
  const path = rig.write(`vault/${OWN}.txt`, prose("zebra"));
  await rig.install(rig.policy(`[content]\nexclude = ["vault/"]\n${PATTERNS}`));
  await session.prompt(prose("zebra"));
  const { reason } = await session.complete({ uri: pathToFileURL(path).href, prefix: "a" });
  expect(reason).toContain("vault/[REDACTED].txt");
  expect(rig.trail("withheld")).toMatchObject([{ source: "vault/[REDACTED].txt" }]);
  expect(rig.leaks()).not.toContain(OWN);
});

test.each([
  [draw(28), /^Is \[REDACTED:provider-key:\w{8}\] valid\?$/],
  ["sk-no-key-required", /^Is sk-no-key-required valid\?$/],
])("the provider's own key %s is redacted if it is random", async (key, sent) => {
  const config = (url) => providerConfig(url, 'api_key_env = "OWN_KEY"');
  const { model, session } = await startRig({ config, env: { OWN_KEY: key } });
  await session.prompt(`Is ${key} valid?`);
  expect(model.requests.at(-1).body.messages.at(-1).content).toMatch(sent);
});

test("policy check runs a pattern's examples", async () => {
  const { rig } = await startRig();
  const check = (rules) => rig.cli("policy", "check", rig.write("p.toml", rig.policy(rules)));
  expect((await check(PATTERNS)).stdout).toContain("is valid");
  expect((await check(patterns("acme_live_00"))).stderr).toContain('"acme-v2" does not match its example 1');
});
