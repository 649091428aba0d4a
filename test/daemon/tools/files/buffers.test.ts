import { chmodSync, existsSync, readFileSync, rmSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { GarrisonClient } from "../../../../clients/sdk/index.ts";
import { approving, call, calling, results, rule } from "../../../support/agent.ts";
import { answerTo } from "../../../support/commands.ts";
import { makeRig, providerConfig, TOKEN } from "../../../support/rig.ts";
import { WireClient } from "../../../support/wire-client.ts";

const BOTH = { readTextFile: true, writeTextFile: true };
const edit = (path, old, text) => call("edit_file", { path, old, new: text });
const ALLOW = rule("tools", "*", "allow");

/** This editor takes every file for UTF-8, and saves what it is given. `refuses` and `ignores` hold paths. */
async function withEditor({ fs = BOTH, policy = ALLOW, relayed = false, config } = {}) {
  const rig = await makeRig({ config });
  await rig.start();
  await rig.install(rig.policy(policy));
  const relay = relayed && rig.spawn(["acp"]);
  const client = await (relay ? new WireClient(relay.stdout, relay.stdin) : await rig.dial()).initialize({ fs });
  const cwd = join(rig.user, "linked");
  symlinkSync(rig.project, cwd);
  const editor = { unsaved: new Map(), asked: [], refuses: new Set(), ignores: new Set(), answers: new Map() };
  editor.save = writeFileSync;
  void (async () => {
    for (let from = 0; ; ) {
      const request = await client.waitFor(({ method }) => method?.startsWith("fs/"), from);
      from = client.received.indexOf(request) + 1;
      const { id, method, params } = request;
      const name = params.path.replace(`${cwd}/`, "");
      editor.asked.push(`${method.slice(3, -10)} ${name}`);
      if (editor.ignores.has(name)) continue;
      if (editor.answers.has(name))
        client.write(`${JSON.stringify({ jsonrpc: "2.0", id, ...editor.answers.get(name) })}\n`);
      else if (params.content === undefined)
        client.send({ id, result: { content: editor.unsaved.get(name) ?? readFileSync(params.path, "utf8") } }, method);
      else if (editor.refuses.has(name)) client.send({ id, error: { code: -32603, message: "It is locked" } });
      else {
        editor.unsaved.delete(name);
        editor.save(params.path, params.content);
        client.send({ id, result: {} }, method);
      }
    }
  })().catch(() => {});
  const session = await rig.session({ client, cwd });
  const turn = async (...calls) => {
    rig.model.queue(calling(...calls), "ok");
    await session.prompt();
    return results(rig.model).slice(-calls.length);
  };
  return { rig, session, editor, turn, read: (path) => readFileSync(join(rig.project, path), "latin1") };
}

test.each([false, true])("reads, edits and /undo go through the editor's buffer (relayed: %s)", async (relayed) => {
  const { rig, session, editor, turn, read } = await withEditor({ relayed });
  rig.write("a.js", "one\n");
  const typed = `one\nkey = "${TOKEN}"\n`;
  editor.unsaved.set("a.js", typed);
  const [seen] = await turn(
    call("read_file", { path: "a.js" }),
    edit("a.js", "one", "two"),
    call("write_file", { path: "new/b.js", content: "b\n" }),
  );
  expect(seen).toMatch(/^one\nkey = "\[REDACTED/);
  expect([read("a.js"), read("new/b.js"), editor.unsaved.size]).toEqual([typed.replace("one", "two"), "b\n", 0]);
  expect(editor.asked.filter((each) => each.startsWith("write"))).toEqual(["write a.js", "write new/b.js"]);

  editor.unsaved.set("new/b.js", "b\nmine\n");
  expect(await answerTo(session, "/undo")).toMatch(/`a.js` is restored.*`new\/b.js`: It has changed since/s);
  expect(read("a.js")).toBe(typed);
});

test("the editor is asked for nothing that is out of bounds, and is given no edit that was rejected or is stale", async () => {
  const { rig, session, editor, turn, read } = await withEditor({ policy: '[content]\nexclude = [".env"]' });
  for (const path of [".env", "../outside", "a"]) rig.write(path, "one\n");
  await turn(
    call("read_file", { path: ".env" }),
    edit(".env", "one", "two"),
    call("read_file", { path: "../outside" }),
  );
  expect(editor.asked).toEqual([]);
  approving(session.client, "reject_once", () => editor.unsaved.set("a", "one\ntyped\n") && "allow_once");
  expect((await turn(edit("a", "one", "two"), edit("a", "one", "three")))[1]).toMatch(/has changed since it was read/);
  expect([editor.asked.includes("write a"), read("a")]).toEqual([false, "one\n"]);
});

test("a patch that the editor refuses in part is taken back, and a silent editor fails the call", async () => {
  const { rig, editor, turn, read } = await withEditor({
    config: (url) => `${providerConfig(url)}[turns]\napproval_timeout_secs = 1`,
  });
  for (const path of ["a", "b", "c"]) rig.write(path, "one\n");
  editor.refuses.add("b");
  editor.ignores.add("c");
  const hunk = (name) => `--- a/${name}\n+++ b/${name}\n@@\n-one\n+two\n`;
  const patch = `${hunk("a")}--- /dev/null\n+++ b/new/d\n@@\n+d\n${hunk("b")}`;
  expect(await turn(call("apply_patch", { patch }), edit("c", "one", "two"))).toEqual([
    expect.stringContaining("The editor did not write b: It is locked."),
    expect.stringContaining("no answer in time"),
  ]);
  expect([...["a", "b", "c"].map(read), existsSync(join(rig.project, "new"))]).toEqual([
    "one\n",
    "one\n",
    "one\n",
    false,
  ]);
});

test("nothing is changed on the disk alone under unsaved changes, which the next save would undo", async () => {
  const { rig, editor, turn, read } = await withEditor({ fs: { readTextFile: true } });
  for (const path of ["a", "b"]) rig.write(path, "one\n");
  editor.unsaved.set("a", "one\ntyped\n");
  expect(
    await turn(
      edit("a", "one", "two"),
      call("apply_patch", { patch: "--- a/a\n+++ /dev/null\n" }),
      edit("b", "one", "two"),
    ),
  ).toEqual([expect.stringContaining("unsaved changes"), expect.stringContaining("unsaved changes"), "Updated b."]);
  expect(["a", "b"].map(read)).toEqual(["one\n", "two\n"]);
  expect(editor.asked).not.toContain("write b");
});

test("encodings, marks and line ends survive an editor that knows only UTF-8, as does a file too large for it", async () => {
  const { rig, session, editor, turn, read } = await withEditor();
  const forms = (word) => ({
    latin: Buffer.from(`caf\xe9 ${word}\n`, "latin1"),
    wide: Buffer.from(`\uFEFF${word}\r\n`, "utf16le"),
    marked: Buffer.from(`\uFEFF${word}\r\né\r\n`),
    large: Buffer.from(`${word}\n${"a line\n".repeat(160_000)}`),
  });
  for (const [path, bytes] of Object.entries(forms("one"))) rig.write(path, bytes);
  await turn(...Object.keys(forms("")).map((path) => edit(path, "one", "two")));
  for (const [path, bytes] of Object.entries(forms("two")))
    expect(read(path) === bytes.toString("latin1"), path).toBe(true);
  expect(session.client.updates("tool_call_update").at(-1).content.at(-1).content.text).toContain("reload it");
  expect(editor.asked).not.toContain("read large");
});

test("the SDK offers an editor's buffers, and the disk stands in for a file that the editor does not hold", async () => {
  const { rig } = await withEditor();
  const held = new Map([[rig.write("a", "saved\n"), "typed\n"]]);
  rig.write("b", "on disk\n");
  const buffers = { read: (path) => held.get(path), write: (path, text) => void held.set(path, text) };
  const client = await GarrisonClient.connect({ env: rig.env, buffers });
  rig.model.queue(calling(call("read_file", { path: "b" }), edit("a", "typed", "edited")), "ok");
  await client.prompt(await client.newSession(rig.project), "go");
  expect([results(rig.model)[0], ...held.values()]).toEqual(["on disk\n", "edited\n"]);
  client.close();
});

test.each([
  ["does not know them", { error: { code: -32601, message: "Method not found" } }, false],
  ["answers everything as a question", { result: { outcome: { outcome: "cancelled" } } }, true],
  ["never answers", undefined, true],
])("a client that declares the file methods and %s works on the disk", async (_, answer, warned) => {
  const rig = await makeRig();
  await rig.start();
  await rig.install(rig.policy(ALLOW));
  const client = await rig.connect({ fs: BOTH });
  void (async () => {
    for (let from = 0; answer; ) {
      const request = await client.waitFor(({ method }) => method?.startsWith("fs/"), from);
      from = client.received.indexOf(request) + 1;
      client.write(`${JSON.stringify({ jsonrpc: "2.0", id: request.id, ...answer })}\n`);
    }
  })().catch(() => {});
  rig.write("a", "one\n");
  rig.model.queue(calling(call("write_file", { path: "b", content: "new\n" }), edit("a", "one", "two")));
  await (await rig.session({ client })).prompt();
  expect(["a", "b"].map((name) => readFileSync(join(rig.project, name), "utf8"))).toEqual(["two\n", "new\n"]);
  expect(client.said().includes("so Garrison uses the disk")).toBe(warned);
});

test("/undo takes back an edit that the editor formatted, and a file keeps its mode through a move", async () => {
  const { rig, session, editor, turn, read } = await withEditor();
  rig.write("a", "one\n");
  chmodSync(rig.write("run.sh", "echo\n"), 0o755);
  editor.save = (path, text) => writeFileSync(path, text.replace("two", "two;"));
  await turn(edit("a", "one", "two"), call("apply_patch", { patch: "--- a/run.sh\n+++ b/go.sh\n@@\n-echo\n+true\n" }));
  expect([read("a"), statSync(join(rig.project, "go.sh")).mode & 0o777]).toEqual(["two;\n", 0o755]);
  await session.prompt("/undo");
  expect(read("a")).toBe("one\n");
});

test("an editor gets no part of a patch that deletes unsaved changes", async () => {
  const { rig, editor, turn } = await withEditor();
  for (const path of ["a", "b"]) rig.write(path, "one\n");
  editor.unsaved.set("b", "one\ntyped\n");
  const patch = "--- a/a\n+++ b/a\n@@\n-one\n+two\n--- a/b\n+++ /dev/null\n";
  expect(await turn(call("apply_patch", { patch }))).toEqual([expect.stringContaining("unsaved changes")]);
  expect(editor.asked).not.toContain("write a");
});

test.each([
  ["an error", { error: { code: -32603, message: "It is busy" } }],
  ["no text", { result: {} }],
])("the disk does not stand in for a buffer when a working editor answers with %s", async (_, answer) => {
  const { rig, editor, turn, read } = await withEditor();
  for (const path of ["a", "b"]) rig.write(path, "one\n");
  editor.answers.set("b", answer);
  expect((await turn(edit("a", "one", "two"), edit("b", "one", "two")))[1]).toContain("The editor did not read b");
  expect(read("b")).toBe("one\n");
});

test("the editor hears no more of a file that became a link while the user decided", async () => {
  const { rig, session, editor, turn } = await withEditor({ policy: rule("tools", "read_file", "ask") });
  for (const path of ["a", "b", "../outside"]) rig.write(path, "one\n");
  const relink = (name) => () => {
    rmSync(join(rig.project, name));
    symlinkSync("../outside", join(rig.project, name));
    editor.asked.length = 0;
    return "allow_once";
  };
  approving(session.client, relink("a"), relink("b"));
  for (const each of [call("read_file", { path: "a" }), edit("b", "one", "two")]) {
    expect(await turn(each)).toEqual([expect.stringContaining("outside the session's root")]);
    expect(editor.asked).toEqual([]);
  }
});
