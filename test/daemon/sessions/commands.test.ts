import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { GarrisonClient, slashCommandIn } from "../../../clients/sdk/index.ts";
import { approving, call, calling, mcpConfig, results, rule } from "../../support/agent.ts";
import { answerTo, duringAdmission, lastSent } from "../../support/commands.ts";
import { startCompany } from "../../support/company.ts";
import { prose, startExcluding } from "../../support/excluded.ts";
import { startMockModel } from "../../support/mock-model.ts";
import { providerConfig, startRig, TOKEN } from "../../support/rig.ts";

const PRICED = 'models = ["tiny", "large", "beta-*"]\nusd_per_million = { input = 1000, output = 2000 }';
const paid = (text) => ({ text, usage: { input: 100, output: 50 } });
const modelOption = ({ configOptions }) => configOptions.find(({ id }) => id === "model");
const write = (path) => calling(call("write_file", { path, content: "x\n" }));

test("commands are offered and answered with no model call, and any other first word is sent", async () => {
  const { model, session } = await startRig();
  const { availableCommands } = (await session.client.waitForUpdate("available_commands_update")).params.update;
  const names = ["help", "model", "mode", "cost", "diff", "undo", "compact", "clear", "save"];
  expect(availableCommands.map(({ name }) => name)).toEqual(names);
  const help = await answerTo(session, " /Help\n");
  for (const name of names) expect(help).toContain(`\`/${name}`);
  for (const name of names.slice(0, -1))
    expect((await session.prompt(`/${name}`)).result._meta.garrison).toMatchObject({ command: name });
  expect(await answerTo(session, "/clear the cache in a.js")).toMatch(/^Nothing was done/);
  expect(model.requests).toEqual([]);

  for (const text of ["/deploy now", "/etc/hosts is wrong", "/help.txt", "/resume", "see /help"]) {
    await session.prompt(text);
    expect(model.requests.at(-1).body.messages.at(-1).content).toBe(text);
  }
  expect(lastSent(model)).not.toContain("/cost");
  expect(slashCommandIn("/model  a/b ")).toEqual({ name: "model", argument: "a/b" });
});

test("the cost is the session's, and outlasts /clear, /model and a restart, as the directive does", async () => {
  const { rig, model, session } = await startRig();
  await rig.install(rig.policy(PRICED));
  model.answer(paid("ok"));
  await session.prompt("/mode read only");
  await session.prompt("remember the kumquat");
  await session.prompt();
  const usage = (client) => client.updates("usage_update").map(({ used, cost }) => [used, cost.amount]);
  expect(usage(session.client)).toEqual([
    [150, 0.2],
    [150, 0.4],
  ]);
  await session.client.call("_garrison/directive/set", {
    sessionId: session.id,
    commitments: [{ id: "notes", title: "Write the notes" }],
  });
  await session.prompt("/clear");
  await session.prompt("/model large");
  expect(usage(session.client).slice(2)).toEqual([
    [0, 0.4],
    [0, 0.4],
  ]);

  await rig.restart();
  const loaded = await rig.session({ load: session.id });
  expect(usage(loaded.client)).toEqual([[0, 0.4]]);
  expect(loaded.opened.modes.currentModeId).toBe("read_only");
  expect(await answerTo(loaded, "/cost")).toBe(
    "- Cost: $0.4000\n- Tokens: 200 in, 100 out\n- Model: `mock/large`\n- Context: 0 of 32,768 tokens (0%)",
  );
  await loaded.prompt("go on");
  expect(model.requests.at(-1).body.model).toBe("large");
  expect(lastSent(model)).toContain("Write the notes");
  expect(lastSent(model)).not.toContain("kumquat");
});

test("/clear holds after a turn that the model refused, and drops an open question", async () => {
  const { rig, model, session } = await startRig();
  model.queue("ok", { text: "No.", stop: "refusal" }, calling(call("ask_user", { question: "Which quince?" })));
  await session.prompt("kumquat");
  expect((await session.prompt("bad")).result.stopReason).toBe("refusal");
  await session.prompt("/clear");
  await session.prompt("deploy");
  expect(lastSent(model)).not.toContain("kumquat");
  await session.prompt("/clear");
  const loaded = await rig.session({ load: session.id });
  expect(loaded.opened._meta.garrison.question).toBeUndefined();
  await loaded.prompt();
  expect(lastSent(model)).not.toContain("quince");
});

test("/clear takes the plan off the screen, live and after a load", async () => {
  const { rig, model, session } = await startRig();
  model.queue(calling(call("update_plan", { entries: [{ content: "Read the code", status: "in_progress" }] })));
  for (const text of ["Plan it", "/clear"]) await session.prompt(text);
  const loaded = await rig.session({ client: await rig.connect(), load: session.id });
  for (const { client } of [session, loaded])
    expect(client.updates("plan").map(({ entries }) => entries.length)).toEqual([1, 0]);
});

test("/compact is filtered, charged and sealed, and one that fails loses nothing", async () => {
  const { rig, model, session } = await startRig();
  await rig.install(rig.policy(PRICED));
  model.queue(paid("a long answer"), paid(""), "ok", paid("They like fruit."));
  await session.prompt(`kumquat ${TOKEN}`);
  expect((await session.prompt("/compact")).error.message).toMatch(/no summary/);
  await session.prompt();
  expect(lastSent(model)).toContain("a long answer");

  const before = session.client.updates("usage_update").at(-1).cost.amount;
  const { turnId } = (await session.prompt("/compact")).result._meta.garrison;
  expect(lastSent(model)).toContain("kumquat");
  expect(rig.trail("turn").at(-1)).toMatchObject({ turn: turnId, outcome: "end_turn", usd: 0.2 });
  expect(session.client.updates("usage_update").at(-1).cost.amount).toBeCloseTo(before + 0.2);
  await session.prompt();
  expect(lastSent(model)).toContain("They like fruit.");
  expect(lastSent(model)).not.toContain("kumquat");
  expect(rig.leaks()).not.toContain(TOKEN);

  await rig.install('name = "acme"\nversion = 2\n');
  const started = rig.trail("turn_started").length;
  expect((await session.prompt("/compact")).error.data.decision).toBe("policy");
  expect(rig.trail("turn_started")).toHaveLength(started);
});

test("two providers at one endpoint offer each model once, and either can still be named", async () => {
  const quick = (url) => `[providers.quick]\ntype = "openai-compatible"\nbase_url = "${url}"\nmodel = "small"\n`;
  const { rig } = await startRig({ config: (url) => `default_provider = "mock"\n${quick(url)}${providerConfig(url)}` });
  await rig.install(rig.policy('models = ["tiny", "small", "large"]'));
  const session = await rig.session();
  const offered = modelOption(session.opened).options.map(({ value }) => value);
  expect(offered).toEqual(["mock/tiny", "mock/large", "quick/small"]);
  await session.prompt("/model quick/large");
  expect(modelOption(session.client.updates("config_option_update").at(-1)).currentValue).toBe("quick/large");
});

test("only approved models are offered and taken, and none stands in for a chosen one", async () => {
  const other = await startMockModel();
  const second = `[providers.other]\ntype = "openai-compatible"\nbase_url = "${other.url}"\nmodel = "big"\ncontext_tokens = 64000\n`;
  const { rig, model } = await startRig({
    config: (url) => `default_provider = "mock"\n${providerConfig(url)}${second}`,
  });
  await rig.install(rig.policy(PRICED));
  const session = await rig.session();
  const choose = (value) =>
    session.client.ask("session/set_config_option", { sessionId: session.id, configId: "model", value });
  expect(modelOption(session.opened).options.map(({ value }) => value)).toEqual(["mock/tiny", "mock/large"]);
  for (const value of ["other", "other/big", "mock/huge", "nobody/tiny", "mock/beta- x"])
    expect((await choose(value)).error).toMatchObject({
      code: -32602,
      message: expect.stringContaining("mock/tiny, mock/large"),
    });
  expect(modelOption((await choose("mock/beta-7")).result).currentValue).toBe("mock/beta-7");
  await session.prompt("kumquat");
  expect(model.requests[0].body.model).toBe("beta-7");

  await rig.install(rig.policy(`[[endpoints]]\nbase_url = "${other.url}"`, { version: 2 }));
  await session.prompt("/model big");
  expect(modelOption(session.client.updates("config_option_update").at(-1)).currentValue).toBe("other/big");
  await session.prompt();
  expect(lastSent(other)).toContain("kumquat");
  expect(session.client.updates("usage_update").at(-1).size).toBe(64_000);
  expect(rig.trail("turn").map((entry) => [entry.provider, entry.model])).toEqual([
    ["mock", "beta-7"],
    ["other", "big"],
  ]);

  await rig.install(rig.policy("", { version: 3 }));
  expect((await session.prompt()).error.data.decision).toBe("policy");
  rig.configure(providerConfig(model.url));
  await rig.restart();
  const loaded = await rig.session({ load: session.id });
  expect((await loaded.prompt()).error.message).toMatch(/no longer in the config.*\/model/);
  expect([model.requests.length, other.requests.length]).toEqual([1, 1]);
  await loaded.prompt("/model mock");
  expect((await loaded.prompt()).result.stopReason).toBe("end_turn");
  await other.close();
});

test("a model that two providers have is taken from the session's own", async () => {
  const { rig, session } = await startRig({
    config: (url) =>
      `default_provider = "second"\n${providerConfig(url)}${providerConfig(url).replace("mock", "second")}`,
  });
  await rig.install(rig.policy(PRICED));
  expect(await answerTo(session, "/model large")).toBe("The model is now `second/large`.");
});

test("accept-edits runs an edit unasked, but beats no rule and answers for no other tool", async () => {
  const { rig, model, session } = await startRig({
    config: (url) => providerConfig(url) + mcpConfig("ops", [{ name: "ping" }]),
  });
  const { client, id: sessionId } = session;
  const asked = approving(client, "reject_once");
  await client.call("session/set_mode", { sessionId, modeId: "accept_edits" });
  expect(client.updates("current_mode_update")).toMatchObject([{ currentModeId: "accept_edits" }]);
  model.queue(write("a.txt"), write("../out.txt"), write(".git/config"), calling(call("mcp__ops__ping")), "ok");
  await session.prompt();
  for (const [version, decision] of ["ask", "deny"].entries()) {
    await rig.install(rig.policy(rule("tools", "write_file", decision), { version: version + 1 }));
    model.queue(write("b.txt"), "ok");
    await session.prompt();
  }
  expect(rig.trail("tool").map(({ decision, decidedBy }) => `${decision} ${decidedBy}`)).toEqual([
    "allow mode",
    "deny rule",
    "deny rule",
    "deny user",
    "deny user",
    "deny rule",
  ]);
  expect(asked.map(({ toolCall }) => toolCall.title)).toEqual(["ping (ops)", "Create b.txt"]);
  expect((await client.ask("session/set_mode", { sessionId, modeId: "anything" })).error.code).toBe(-32602);
});

test("read-only refuses even what a rule allows, outlasts a restart, and stops a call that is waiting", async () => {
  const { rig, model, session } = await startRig();
  rig.write("a.txt", "old\n");
  approving(session.client, () =>
    session.client.call("session/set_mode", { sessionId: session.id, modeId: "read_only" }).then(() => "allow_once"),
  );
  model.queue(write("a.txt"), "ok");
  await session.prompt();
  await rig.install(rig.policy(rule("tools", "*", "allow")));
  await rig.restart();
  const loaded = await rig.session({ load: session.id });
  expect(loaded.opened.modes.currentModeId).toBe("read_only");
  model.queue(
    write("a.txt"),
    calling(call("bash", { command: "echo > a.txt" }), call("read_file", { path: "a.txt" })),
    "ok",
  );
  await loaded.prompt();
  expect(results(model)).toEqual([...Array(3).fill(expect.stringContaining("read-only mode")), "old\n"]);
  expect(rig.trail("tool").slice(1, 3)).toMatchObject(Array(2).fill({ decision: "deny", decidedBy: "mode" }));
  expect(lastSent(model)).toContain("# Read-only mode");
  expect(await answerTo(loaded, "/mode accept edits")).toContain('"Accept edits"');
});

test("through the SDK, a rejection's reason reaches the model, redacted, and never the trail", async () => {
  const { rig, model } = await startRig();
  const client = await GarrisonClient.connect({ env: rig.env });
  const { sessionId, modes } = await client.openSession(rig.project);
  expect(modes.availableModes.map(({ id }) => id)).toEqual(["default", "accept_edits", "read_only"]);
  model.queue(write("a.txt"), "ok");
  await client.prompt(sessionId, "go", {
    onPermission: () => ({ optionId: "reject_once", reason: `call it kumquat ${TOKEN}` }),
  });
  expect(results(model)[0]).toMatch(/The user says: call it kumquat \[REDACTED/);
  expect(JSON.stringify(rig.trail())).not.toContain("kumquat");
  await client.setMode(sessionId, "read_only");
  await client.setModel(sessionId, "mock/tiny");
  expect((await client.loadSession(sessionId, rig.project)).modes.currentModeId).toBe("read_only");
  client.close();
});

test("a summary that is blank or refused is not used", async () => {
  const { model, session } = await startRig();
  await session.prompt("kumquat");
  for (const reply of [" ", { text: "I will not.", stop: "refusal" }]) {
    model.answer(reply);
    expect((await session.prompt("/compact")).error.message).toMatch(/no summary/);
  }
});

test("/clear and /model do not lift the session's cap", async () => {
  const { rig, model, session } = await startRig();
  await rig.install(rig.policy(`${PRICED}\n[budget]\ntokens_per_session = 50_000`));
  model.queue({ text: "ok", usage: { input: 20_000, output: 30_000 } });
  await session.prompt();
  for (const command of ["/clear", "/model large"]) {
    await answerTo(session, command);
    expect((await session.prompt()).error.data.decision).toBe("budget");
  }
  expect(model.requests).toHaveLength(1);
});

test("/clear drops a summary too, and starts from the instructions as they are now", async () => {
  const { rig, model, session } = await startRig();
  rig.write("AGENTS.md", "rule-old");
  model.queue("ok", "They like quince.");
  for (const text of ["Hello", "/compact", "Hello"]) await session.prompt(text);
  expect(lastSent(model)).toMatch(/rule-old.*quince/s);
  rig.write("AGENTS.md", "rule-new");
  for (const text of ["/clear", "Hello"]) await session.prompt(text);
  expect(lastSent(model)).toContain("rule-new");
  expect(lastSent(model)).not.toMatch(/rule-old|quince/);
});

test("/compact sends nothing of a file that has been excluded since", async () => {
  const { rig, session, sent } = await startExcluding();
  // A text this long is cut for the summary, and a cut could leave a piece that is no longer recognised.
  const notes = Array.from({ length: 60 }, (_, at) => prose(`okapi${at}`)).join("");
  rig.write("notes.txt", notes);
  const attachment = { type: "resource", resource: { uri: rig.uri("short.txt"), text: "kumquat" } };
  await session.prompt([{ type: "text", text: notes }, attachment]);
  expect(sent()).toMatch(/okapi.*kumquat/s);
  await rig.install(rig.policy('[content]\nexclude = ["*.txt"]', { version: 2 }));
  expect(await answerTo(session, "/compact")).toContain("is summarised");
  expect(sent()).not.toMatch(/okapi|kumquat|were cut/);
});

test("accept-edits beats neither a route that asks, nor a rule that arrives just before the edit runs", async () => {
  let act = () => {};
  const { rig, model, session } = await startRig({ adjustGates: duringAdmission(() => act()) });
  const asked = approving(session.client, "reject_once");
  await session.prompt("/mode accept edits");
  act = () => {
    if (rig.trail("tool").length === 0) return undefined;
    act = () => {};
    return rig.install(rig.policy(rule("tools", "write_file", "ask")));
  };
  model.queue(write("a.txt"), "ok");
  await session.prompt();
  expect(results(model)[0]).toContain("now needs approval");

  const route =
    '[[routes]]\nid = "docs"\nsubject = "docs"\ncapability = "write"\nto = "mcp__wiki__write"\nwhen_unavailable = "ask"\ntool = "write_file"';
  expect(await rig.install(rig.policy(route, { version: 2 }))).toMatchObject({ installed: true });
  model.queue(write("a.txt"), "ok");
  await session.prompt();
  expect(asked).toHaveLength(1);
  expect(existsSync(join(rig.project, "a.txt"))).toBe(false);
});

test("read-only refuses an MCP tool, and still lets the model stop a command", async () => {
  const { rig, model, session } = await startRig({
    config: (url) => providerConfig(url) + mcpConfig("ops", [{ name: "ping" }]),
  });
  await rig.install(rig.policy(rule("tools", "*", "allow")));
  await session.prompt("/mode read only");
  model.queue(calling(call("mcp__ops__ping"), call("stop_command", { id: 1 })));
  await session.prompt();
  expect(results(model).map((text) => text.includes("read-only mode"))).toEqual([true, false]);
});

test("a rejection's reason is cut, is shown redacted, and counts only as text", async () => {
  const { rig, model } = await startRig();
  const client = await GarrisonClient.connect({ env: rig.env });
  const reasons = [`${TOKEN} ${"why ".repeat(2000)}`, 7];
  const updates = [];
  model.queue(write("a.txt"), write("b.txt"), "ok");
  await client.prompt(await client.newSession(rig.project), "go", {
    onUpdate: (update) => updates.push(update),
    onPermission: () => ({ optionId: "reject_once", reason: reasons.shift() }),
  });
  expect(results(model)[0].length).toBeLessThan(4300);
  expect(JSON.stringify(updates)).not.toContain(TOKEN);
  expect(rig.trail("tool").map(({ decidedBy }) => decidedBy)).toEqual(["user", "user"]);
  client.close();
});

test("a model is not taken before the repositories below the root have been found", async () => {
  const { rig, checkout } = await startCompany("staff");
  const { client, id: sessionId } = await rig.session();
  checkout("deep/api");
  const { error } = await client.ask("session/set_config_option", { sessionId, configId: "model", value: "cloud" });
  expect(error.message).toMatch(/^The policy does not approve cloud/);
});
