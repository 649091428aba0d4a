import { mkdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { startEditor } from "../../../clients/lsp/editor.ts";
import { gitIn, mcpConfig } from "../../../support/agent.ts";
import { ENV, excludingRules, prose, SALT, startExcluding } from "../../../support/excluded.ts";
import { TOKEN } from "../../../support/rig.ts";

test("without git, an excluded file is refused wherever the session opens", async () => {
  const { rig, model } = await startExcluding();
  const file = rig.write("config/prod/db.ts", "// The database\nconst host = 1;\n");
  const deep = rig.write("../code/app/config/prod/db.ts", "");
  expect(await rig.cli("complete", "config/prod/db.ts:2:11")).toMatchObject({ code: 3 });
  const editor = await startEditor(rig, { rootUri: rig.uri("../elsewhere") });
  await editor.open("config/prod/db.ts", "const host = ");
  expect(await editor.complete("config/prod/db.ts", 0, 13)).toEqual([]);
  const places = { "project/config/prod": file, "project/config": file, ".": file, code: deep };
  for (const [cwd, uri] of Object.entries(places)) {
    const session = await rig.session({ cwd: join(rig.user, cwd) });
    expect((await session.complete({ uri })).reason, cwd).toContain('"config/prod/"');
  }
  // A repository of the user's settings, at the home folder, changes nothing.
  gitIn(rig)("init", "-q", rig.user);
  expect(await rig.cli("complete", "config/prod/db.ts:2:11")).toMatchObject({ code: 3 });
  expect(model.requests).toEqual([]);
});

test("copies are recognised from a session below the project, at the home folder, or over several repositories", async () => {
  const { rig, sent } = await startExcluding();
  rig.write("src/deep/a.js", "");
  for (const name of ["one", "two"]) {
    rig.write(`../code/${name}/config/prod/terms.txt`, prose(`${name}-okapi`));
    gitIn(rig)("init", "-q", `../code/${name}`);
  }
  const places = { "project/src/deep": "zebra", ".": "zebra", code: "one-okapi", "code/two": "two-okapi" };
  for (const [cwd, word] of Object.entries(places)) {
    await (await rig.session({ cwd: join(rig.user, cwd) })).prompt(prose(word));
    expect(sent(), cwd).not.toContain(word);
  }
  await (await rig.session({ cwd: rig.user })).complete({ prefix: prose("zebra") });
  expect(sent()).toContain("[REDACTED:excluded:");
});

test("backups and copies do not leak, and each source is told and sealed once in a session", async () => {
  const { rig, use, notices } = await startExcluding();
  rig.write("prod.tfvars", 'cluster = "walrus-payments-primary"\n');
  const copies = {
    "prod.tfvars~": 'cluster = "walrus-payments-primary"\n',
    "#.env#": ENV,
    "notes.txt": prose("zebra"),
  };
  for (const [path, text] of Object.entries(copies)) {
    rig.write(path, text);
    expect(await use("read_file", { path })).toContain("[REDACTED:excluded:");
  }
  await use("read_file", { path: "notes.txt" });
  expect(rig.leaks()).not.toMatch(new RegExp(`walrus|zebra|orders-primary|${SALT}`));
  const sources = ["prod.tfvars", ".env", "vault/terms.txt"];
  expect(rig.trail("withheld")).toMatchObject(sources.map((source) => ({ what: "copy", source })));
  expect(notices()).toEqual(sources.map((source) => expect.stringContaining(source)));
});

test("an MCP server's result does not leak", async () => {
  const tool = {
    name: "fetch",
    result: { content: [{ type: "text", text: JSON.stringify({ body: prose("zebra") }) }] },
  };
  const { rig, use } = await startExcluding("", mcpConfig("docs", [tool]));
  expect(await use("mcp__docs__fetch", {})).toContain("[REDACTED:excluded:");
  expect(rig.leaks()).not.toContain("zebra");
});

test("text that tools showed before its folder was excluded is not sent again", async () => {
  const off = "[sandbox]\nrequired = false\n";
  const { rig, session, use, sent } = await startExcluding(off);
  rig.write("hr/pay.txt", prose("ibex"));
  expect(await use("grep", { pattern: "Clause" })).toContain("ibex");
  expect(await use("bash", { command: "cat -n hr/pay.txt" })).toContain("ibex");
  await rig.install(rig.policy(excludingRules(off, ["hr/"]), { version: 2 }));
  await session.prompt();
  expect(sent()).not.toContain("ibex");
});

test.each([
  ["changes", (rig) => rig.write("vault/terms.txt", prose("heron"))],
  ["is the last to go", (rig) => [".env", "vault"].map((name) => rmSync(join(rig.project, name), { recursive: true }))],
])("a paste stays withheld in the history when its file %s, also after a restart", async (_, change) => {
  const { rig, session, sent } = await startExcluding();
  await session.prompt(`Why?\n${prose("zebra")}`);
  change(rig);
  await session.prompt();
  await rig.restart();
  const loaded = await rig.session({ load: session.id });
  await loaded.prompt();
  expect(sent()).toContain("Why?\\n[REDACTED:excluded:");
  expect(rig.leaks()).not.toContain("zebra");
  expect(JSON.stringify(rig.database().prepare("SELECT * FROM withheld_texts").all())).not.toContain("zebra");
  await rig.install(rig.policy('[content]\nexclude = [".env"]', { version: 2 }));
  await loaded.prompt();
  expect(sent()).toContain("zebra");
});

test("a write-back keeps the real text, or is refused with the cause", async () => {
  const { rig, use } = await startExcluding();
  const file = rig.write("notes.txt", `Draft\n${prose("zebra")}`);
  const shown = (await use("read_file", { path: "notes.txt" })).match(/\[REDACTED:\S+\]/g);
  expect(await use("write_file", { path: "notes.txt", content: "Final\n" })).toContain("withheld text of notes.txt");
  const content = `Final\n${shown.join("\n")}\n`;
  expect(await use("write_file", { path: "other.txt", content })).toContain("nothing was written");
  expect(await use("write_file", { path: "notes.txt", content })).toContain("Updated");
  expect(readFileSync(file, "utf8")).toBe(`Final\n${prose("zebra")}`);
  expect(rig.leaks()).not.toContain("zebra");
});

test("the index follows files that are made, changed and removed a moment before", async () => {
  const { rig, session, sent } = await startExcluding();
  const passes = async (word) => {
    expect((await session.complete({ prefix: prose(word) })).outcome).toBe("served");
    return sent().includes(word);
  };
  expect(await passes("lemur")).toBe(true);
  rig.write("new/vault/a.txt", prose("lemur"));
  expect(await passes("lemur")).toBe(false);
  rig.write("new/vault/a.txt", prose("tapir"));
  expect(await passes("tapir")).toBe(false);
  rmSync(join(rig.project, "vault"), { recursive: true });
  mkdirSync(join(rig.project, "vault"));
  expect(await passes("zebra")).toBe(true);
  rig.write("vault/b.txt", prose("gecko"));
  expect(await passes("gecko")).toBe(false);
});

test("placeholders are the same bytes after a restart", async () => {
  const { rig, session, sent } = await startExcluding();
  await session.prompt(prose("zebra") + SALT);
  const before = sent();
  await rig.restart();
  await (await rig.session()).prompt(prose("zebra") + SALT);
  expect(before).toContain("[REDACTED:excluded:");
  expect(sent()).toBe(before);
});

test.each([
  ['secrets = "allow"', false, "withheld"],
  ['secrets = "refuse"', false, "withheld"],
  ['mode = "observe"', true, "observed"],
  ['copies = "allow"', true, undefined],
])("under %s, whether a copy is sent is %s", async (setting, passes, kind) => {
  const { rig, session, sent } = await startExcluding(setting);
  const text = `${prose("zebra")}${TOKEN}\n`;
  rig.write("vault/terms.txt", text);
  expect((await session.prompt(text)).result.stopReason).toBe("end_turn");
  expect(sent().includes("zebra")).toBe(passes);
  const kinds = rig.trail().map((entry) => entry.kind);
  expect(kinds.filter((each) => each === "withheld" || each === "observed")).toEqual(kind ? [kind] : []);
});

test("past the bound small files come first, and until the index is ready a completion is dropped and a turn waits", async () => {
  const { rig, model, session, sent } = await startExcluding("", "[completion]\ndeadline_ms = 100\n");
  for (const name of ["a", "b", "c"])
    rig.write(`vault/${name}.csv`, `${name}bcdef\n`.repeat(500_000 + name.charCodeAt(0)));
  expect(await session.complete()).toMatchObject({ outcome: "dropped", reason: expect.stringContaining("indexing") });
  expect(model.requests).toEqual([]);
  for (const each of [session, await rig.session()]) await each.prompt(prose("zebra"));
  expect(sent()).not.toContain("zebra");
  expect(rig.trail("index_incomplete")).toMatchObject([{ reason: expect.stringContaining('"vault/c.csv"') }]);
  const { copies, warnings } = await rig.status();
  expect(copies).toMatchObject([{ project: rig.project, ready: true, files: 4 }]);
  expect(warnings.join()).toContain("past the bound");
});

test("doctor names the permitted files that would be withheld", async () => {
  const { rig } = await startExcluding();
  rig.write("docs/notes.txt", prose("zebra"));
  rig.write("docs/other.txt", prose("heron"));
  const { checks } = (await rig.cli("doctor", "--json")).json;
  expect(checks.filter(({ check }) => check === "Copies")).toMatchObject([
    { state: "ok", detail: expect.stringContaining("2 excluded files") },
    { state: "warning", detail: expect.stringContaining("1 permitted file: docs/notes.txt (from vault/terms.txt).") },
  ]);
});

test("without git, a rule with a leading slash applies from a project that lies below the session", async () => {
  const { rig, use } = await startExcluding();
  await rig.install(rig.policy(excludingRules("", ["/private/"]), { version: 2 }));
  rig.write("app/package.json", "{}");
  rig.write("app/private/plan.txt", prose("marten"));
  for (const folder of ["app/src", "node_modules/a"]) rig.write(`${folder}/private/open.txt`, "open");
  rig.write("node_modules/a/package.json", "{}");
  expect(await use("read_file", { path: "app/private/plan.txt" })).toContain('"/private/"');
  rig.write("notes.txt", prose("marten"));
  expect(await use("read_file", { path: "notes.txt" })).not.toContain("marten");
  for (const folder of ["app/src", "node_modules/a"])
    expect(await use("read_file", { path: `${folder}/private/open.txt` })).toBe("open");
});

test("status does not say that a project is being indexed when its only request was refused", async () => {
  const { rig, session } = await startExcluding();
  expect((await session.complete({ uri: rig.uri(".env") })).outcome).toBe("refused");
  expect((await rig.status()).copies ?? []).toEqual([]);
});
