import { cpSync, existsSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, test } from "vitest";
import { answerTo } from "./support/commands.ts";
import { makeGatewayRig, toolOf } from "./support/gateway.ts";
import { makeRig } from "./support/rig.ts";
import { serveLocally } from "./support/shell.ts";
import { VENDORS } from "./support/vendors/index.ts";
import { startVendor } from "./support/vendors/vendor.ts";

// Files as a release wrote them, never to be edited. The key among them was made for this test and guards nothing.
const FIRST = resolve("test/fixtures/formats/1");

test("a home in the first formats opens whole: bundle, trail, spend, history, directive, question and contexts", async () => {
  const rig = await makeRig({ config: () => '[trust]\nkeys = ["acme.pub"]' });
  cpSync(FIRST, rig.home, { recursive: true });
  const moving = rig.database();
  moving.prepare("UPDATE sessions SET cwd = :to, root = :to").run({ to: rig.project });
  moving.prepare("UPDATE contexts SET project = ?").run(rig.project);
  moving.close();
  rig.skewMs = Date.parse(rig.trail().at(-1).time) - Date.now();
  const entries = rig.trail().length;
  await rig.start();

  expect(await rig.status()).toMatchObject({
    install: { key: rig.trail()[0].key },
    policy: { governance: { state: "governed", bundle: { name: "acme", version: 7 } } },
    audit: { state: "healthy", sequence: entries },
  });
  expect((await rig.call("_garrison/usage")).rows).toMatchObject([{ work: "turn", model: "tiny", requests: 4 }]);
  const [{ sessionId }] = (await rig.call("session/list")).sessions;
  const { client, opened, complete } = await rig.session({ load: sessionId });
  expect(client.said("user_message_chunk")).toBe("What is here?Plan the releaseThe next one");
  expect(client.said()).toMatch(/^Four files\..*Which release\?.*Starting on$/s);
  expect(client.updates("tool_call")).toHaveLength(2);
  expect(opened._meta.garrison.interruptedTurn).toBeDefined();
  expect((await complete({ uri: rig.uri("vault/a.txt") })).decision).toBe("content");
  expect(
    (await client.call("_garrison/context/search", { sessionId, query: "invoices are late" })).matches,
  ).toMatchObject([{ name: "Billing job stalls" }]);

  rig.configure(`[providers.mock]\ntype = "openai-compatible"\nbase_url = "${rig.model.url}"\nmodel = "tiny"`);
  await rig.restart();
  await rig.call("_garrison/policy/release");
  await (await rig.session({ load: sessionId })).client.call("_garrison/session/resume", { sessionId });
  expect(rig.model.requests[0].body.messages[0].content).toMatch(/Write the notes.*Plan the release.*Which release/s);
  await rig.stop();
  expect(
    (await rig.cli("trail", "verify", "--key", rig.trail()[0].key, "--extends", join(FIRST, "trail.checkpoint"))).code,
  ).toBe(0);
});

test.each(VENDORS)("a session in the first formats goes on with $name", async (vendor) => {
  const mock = await startVendor(vendor);
  const rig = await makeRig({ model: mock.model, config: () => mock.config() });
  cpSync(FIRST, rig.home, { recursive: true });
  rig.configure(mock.config());
  rig.database().prepare("UPDATE sessions SET cwd = :to, root = :to").run({ to: rig.project });
  rig.skewMs = Date.parse(rig.trail().at(-1).time) - Date.now();
  await rig.start();
  await rig.call("_garrison/policy/release");
  const [{ sessionId }] = (await rig.call("session/list")).sessions;
  const { client, prompt } = await rig.session({ load: sessionId });
  expect(await client.call("_garrison/session/resume", { sessionId })).toMatchObject({ stopReason: "end_turn" });
  expect((await prompt()).result.stopReason).toBe("end_turn");
  expect(mock.accepted.at(-1).raw).toMatch(/What is here.*Which release.*Hello/);
});

test("a trail, proof, bundle and exported context in the first formats are read by the commands", async () => {
  const rig = await makeRig();
  const file = (name) => join(FIRST, name);
  const { key } = JSON.parse(readFileSync(file("trail.jsonl"), "utf8").split("\n")[0]);
  expect(
    (await rig.cli("trail", "verify", file("trail.jsonl"), "--key", key, "--require", "kind=refusal,decision=content"))
      .code,
  ).toBe(0);
  expect((await rig.cli("trail", "check-proof", file("entry.proof"), "--key", key)).code).toBe(0);
  expect((await rig.cli("policy", "check", file("bundle.json"), "--key", file("acme.pub"))).code).toBe(0);
  expect((await rig.cli("context", "import", file("contexts"))).code).toBe(0);
  expect((await rig.cli("context", "search", "ledger-sync", "--json")).json.matches).toMatchObject([
    { name: "Billing job stalls" },
  ]);
});

test("the spend and the refusals that wait in a spare of the first format are taken up", async () => {
  const rig = await makeRig();
  cpSync(resolve("test/fixtures/formats/spare-1"), rig.paths.overflow);
  rig.skewMs = Date.parse("2026-12-25T12:00:00Z") - Date.now();
  await rig.start();
  expect((await rig.call("_garrison/usage")).rows).toMatchObject([{ work: "completion", requests: 2, tokens: 30 }]);
  expect(rig.trail("recovery")).toMatchObject([{ event: "outage", unsealedRefusals: 3 }]);
});

test("a home of database schema 9 opens whole: spend by agent, history, and a gateway key that still works", async () => {
  const rig = await makeGatewayRig();
  cpSync(resolve("test/fixtures/formats/schema-9"), rig.home, { recursive: true });
  const moving = rig.database();
  for (const table of ["sessions", "gateway_keys"])
    moving.prepare(`UPDATE ${table} SET cwd = :to, root = :to`).run({ to: rig.project });
  // Another program may have the stored port by now.
  moving.exec("DELETE FROM facts WHERE name = 'gateway.port'");
  rig.skewMs = Date.parse(rig.trail().at(-1).time) - Date.now();
  await rig.start();

  expect((await rig.status()).audit.state).toBe("healthy");
  const { rows } = await rig.call("_garrison/usage");
  expect(rows.map(({ work, agent }) => `${work} ${agent}`).sort()).toEqual(["completion ", "gateway tool", "turn "]);
  const [{ sessionId }] = (await rig.call("session/list")).sessions;
  expect((await rig.session({ load: sessionId })).client.said("user_message_chunk")).toBe("What is here?");
  await rig.install(rig.policy());
  const headers = { authorization: "Bearer grsn_889ab8acc09f1e4ffca16fd19a5b65ba4bb5b736109aef47" };
  expect((await (await toolOf(rig)).ask("messages", { headers })).status).toBe(200);
});

test("a home with a hub's grant opens whole: seat, team, lease and exception, which end when they would have", async () => {
  // The policy names a hub elsewhere, so the daemon's calls go to a proxy that drops them.
  const env = { https_proxy: `http://127.0.0.1:${await serveLocally(() => {})}` };
  const rig = await makeRig({ config: () => '[trust]\nkeys = ["acme.pub"]', env });
  cpSync(resolve("test/fixtures/formats/grant-1"), rig.home, { recursive: true });
  rig.skewMs = Date.parse(rig.trail().at(-1).time) - Date.now();
  await rig.start();
  expect(await rig.status()).toMatchObject({
    admission: { completion: { admitted: true } },
    hub: { seat: "ok", team: "staff", exceptions: [{ rule: "no-publish", state: "approved" }] },
    budget: { pool: { lease: { cap: 0.75, spent: 0.000015 } } },
  });
  rig.skewMs += 86_400_000;
  expect((await rig.status()).hub).toMatchObject({
    problem: expect.stringContaining("ended"),
    exceptions: [{ state: "ended" }],
  });
});

test("a stored session keeps its mode, model, commands, diffs, cleared history and edits to undo", async () => {
  const rig = await makeRig();
  cpSync(resolve("test/fixtures/formats/session-history"), rig.home, { recursive: true });
  const moving = rig.database();
  moving.prepare("UPDATE sessions SET cwd = :to, root = :to").run({ to: rig.project });
  const path = rig.write("a.txt", "two\n");
  moving.prepare("UPDATE effects SET path = ?").run(path);
  rig.skewMs = Date.parse(rig.trail().at(-1).time) - Date.now();
  await rig.start();

  await rig.install(rig.policy());
  const [{ sessionId }] = (await rig.call("session/list")).sessions;
  const { client, opened, prompt } = await rig.session({ load: sessionId });
  expect(opened.configOptions.map(({ currentValue }) => currentValue)).toEqual(["accept_edits", "mock/large"]);
  expect(client.said("user_message_chunk")).toMatch(/Forget this\/clearChange it$/);
  expect(client.updates("tool_call")).toMatchObject([{ content: [{ oldText: "one\n", newText: "two\n" }] }]);
  await prompt("/undo");
  expect(readFileSync(path, "utf8")).toBe("one\n");
  await prompt();
  expect(rig.model.requests[0].raw).not.toContain("Forget this");
});

test("a stored session keeps its errors, denials, restarts, summary, cost and what /undo must leave", async () => {
  const rig = await makeRig();
  cpSync(resolve("test/fixtures/formats/session-endings"), rig.home, { recursive: true });
  const moving = rig.database();
  moving.prepare("UPDATE sessions SET cwd = :to, root = :to").run({ to: rig.project });
  moving
    .prepare("UPDATE effects SET path = replace(path, '/project', :to), body = replace(body, '/project', :to)")
    .run({ to: rig.project });
  rig.write("a.txt", "mine\n");
  rig.write("lib/b.txt", "new\n");
  rig.skewMs = Date.parse(rig.trail().at(-1).time) - Date.now();
  await rig.start();

  const [{ sessionId }] = (await rig.call("session/list")).sessions;
  const session = await rig.session({ load: sessionId });
  const { client } = session;
  expect(client.said("user_message_chunk")).toBe("First/undo/compactSecondThird/cost");
  expect(client.said()).toMatch(/HTTP 400.*was restarted/s);
  expect(client.updates("tool_call_update").filter(({ _meta }) => _meta.garrison.denied)).toHaveLength(1);
  expect(client.updates("usage_update")).toMatchObject([{ used: 15, cost: { amount: 3.25 } }]);
  await rig.install(rig.policy("", { version: 2 }));
  expect(await answerTo(session, "/undo")).toMatch(/`lib\/b.txt` is removed.*cannot be undone:\n\n- `true`/s);
  expect(existsSync(join(rig.project, "lib"))).toBe(false);
  expect(await answerTo(session, "/undo")).toMatch(/`a.txt`: It has changed since\.$/);
  await session.prompt();
  expect(rig.model.requests[0].raw).toContain("They wrote a file.");
});
