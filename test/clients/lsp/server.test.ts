import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { CancellationTokenSource } from "vscode-jsonrpc/node";
import { makeRig, providerConfig } from "../../support/rig.ts";
import { range, spawnEditor, startEditor } from "./editor.ts";

async function setUp(params) {
  const rig = await makeRig({ config: (url) => `${providerConfig(url)}[completion]\ndeadline_ms = 30000\n` });
  const daemon = await rig.serve();
  return { rig, daemon, model: rig.model, editor: await startEditor(rig, params) };
}

test("follows incremental changes in UTF-16 units, and answers with the document's CRLF", async () => {
  const { model, editor } = await setUp();
  expect(editor.capabilities).toMatchObject({ inlineCompletionProvider: true, textDocumentSync: { change: 2 } });
  model.answer("one +\n  two");
  await editor.open("a b.js", "// é\r\nf('😀', OLD, after);\r\n");
  await editor.change("a b.js", range(1, 8, 11), "'𝒳' + ");
  expect(await editor.complete("a b.js", 1, 15)).toEqual([{ insertText: "one +\r\n  two", range: range(1, 15) }]);
  expect(model.requests[0].body.messages.at(-1).content).toBe("// é\nf('😀', '𝒳' + <|cursor|>, after);\n");
  // Past the line's end means its end, never between CR and LF.
  expect((await editor.complete("a b.js", 0, 99))[0].range).toEqual(range(0, 4));
  expect(await editor.complete("never-opened.js", 0, 0)).toEqual([]);
});

test("extends the entry that is selected in a completion menu", async () => {
  const { model, editor } = await setUp();
  model.answer("(1)");
  await editor.open("a.js", "console.l");
  const selectedCompletionInfo = { range: range(0, 8, 9), text: "log" };
  expect(await editor.complete("a.js", 0, 9, { selectedCompletionInfo })).toEqual([
    { insertText: "log(1)", range: range(0, 8, 9) },
  ]);
  expect(model.requests[0].body.messages.at(-1).content).toBe("console.log<|cursor|>");
});

test("cancelling aborts the model call, and so does an edit", async () => {
  const { model, editor } = await setUp();
  model.answer({ hang: true });
  await editor.open("a.js", "let x = ");
  const source = new CancellationTokenSource();
  const cancelled = editor.complete("a.js", 0, 8, { token: source.token });
  const [request] = await model.waitForRequests(1);
  source.cancel();
  await expect(cancelled).rejects.toMatchObject({ code: -32800 });
  await request.aborted;

  const overtaken = editor.complete("a.js", 0, 8);
  const [, second] = await model.waitForRequests(2);
  await editor.change("a.js", range(0, 8), "4");
  await second.aborted;
  expect(await overtaken).toEqual([]);
});

test("an automatic request waits for a pause in typing, and one that the user invokes does not", async () => {
  const { rig, model, editor } = await setUp({ initializationOptions: { debounceMs: 5000 } });
  await editor.open("a.js", "");
  const typed = [];
  for (const at of [0, 1, 2]) {
    await editor.change("a.js", range(0, at), "x");
    typed.push(editor.complete("a.js", 0, at + 1));
    await editor.explain();
  }
  expect(await editor.complete("a.js", 0, 3, { triggerKind: 1 })).toMatchObject([{ insertText: "ok" }]);
  expect(await Promise.all(typed)).toEqual([[], [], []]);
  expect((await rig.status()).completions).toMatchObject({ served: 1, cancelled: 0, cached: 0 });
  expect(model.requests).toHaveLength(1);
  const refused = (debounceMs) =>
    expect(startEditor(rig, { initializationOptions: { debounceMs } })).rejects.toThrow("debounceMs");
  await Promise.all(["slow", -1, 5001].map(refused));
});

test("typing in an excluded file seals one refusal and shows nothing, until the policy changes", async () => {
  const { rig, model, editor } = await setUp();
  await rig.install(rig.policy('[content]\nexclude = ["vault/"]'));
  await editor.open("vault/a.js", "");
  const type = (at) => {
    void editor.change("vault/a.js", range(0, at), "x");
    return editor.complete("vault/a.js", 0, at + 1);
  };
  expect((await Promise.all([0, 1, 2, 3, 4].map(type))).flat()).toEqual([]);
  for (const at of [5, 6, 7]) expect(await type(at)).toEqual([]);
  expect(rig.trail("refusal")).toHaveLength(1);
  expect(model.requests).toEqual([]);
  expect(editor.heard.map(({ method }) => method)).toEqual(["window/logMessage"]);

  const explained = await editor.explain(rig.uri("vault/a.js"));
  expect(explained).toEqual({ state: "refused", message: expect.stringContaining("exclude") });
  expect(editor.heard.at(-1)).toEqual({
    method: "window/showMessage",
    type: 2,
    message: `Garrison: ${explained.message}`,
  });
  expect(await editor.explain()).toEqual(explained);
  expect((await editor.explain(rig.uri("b.js"))).state).toBe("ready");
  await expect(editor.explain(7)).rejects.toMatchObject({ code: -32602 });

  await rig.install(rig.policy("", { version: 2 }));
  expect(await type(8)).toMatchObject([{ insertText: "ok" }]);
});

test.each(["rootUri", "workspaceFolders"])("judges a file from its own folder, given %s and changes", async (how) => {
  const rig = await makeRig();
  await rig.serve();
  await rig.install(rig.policy('[content]\nexclude = ["/vault/"]'));
  const folder = (name) => ({ uri: rig.uri(name), name });
  const workspaceFolders = [{ uri: "remote://host/x", name: "x" }, folder("other"), folder("one")];
  const editor = await startEditor(rig, how === "rootUri" ? { rootUri: rig.uri("one") } : { workspaceFolders });
  const served = async (path) => {
    rig.write(path, "");
    await editor.open(path, "let x = ");
    return (await editor.complete(path, 0, 8)).length > 0;
  };
  expect([await served("one/vault/a.js"), await served("two/vault/a.js")]).toEqual([false, false]);
  // Outside the workspace, src could be the project's top.
  expect([await served("one/src/vault/a.js"), await served("two/src/vault/a.js")]).toEqual([true, false]);
  const event = { added: [folder("two")], removed: [folder("one")] };
  await editor.connection.sendNotification("workspace/didChangeWorkspaceFolders", { event });
  expect([await served("one/src/vault/b.js"), await served("two/src/vault/b.js")]).toEqual([false, true]);
});

test("starts another daemon after a crash, with the documents as they were", async () => {
  const { rig, daemon, editor } = await setUp();
  await editor.open("a.js", "let x = ");
  expect(await editor.complete("a.js", 0, 8)).toHaveLength(1);
  await daemon.crash();
  await editor.explain();
  expect(await editor.complete("a.js", 0, 8)).toHaveLength(1);
  expect((await rig.status()).pid).not.toBe(daemon.pid);
});

test("a daemon that cannot start is explained, and stdout holds only LSP", async () => {
  const rig = await makeRig({ config: () => "not toml" });
  const editor = await startEditor(rig);
  await editor.open("a.js", "x");
  expect(await editor.complete("a.js", 0, 1)).toEqual([]);
  expect(await editor.explain()).toEqual({ state: "trouble", message: expect.stringContaining("garrison.toml") });
  const [before, ...frames] = String(Buffer.concat(editor.stdout)).split(/Content-Length: \d+\r\n\r\n/);
  expect(before).toBe("");
  for (const frame of frames) expect(JSON.parse(frame).jsonrpc).toBe("2.0");
});

test("exits with 0 after shutdown, and with 1 without it or when the editor has gone", async () => {
  const { rig, editor } = await setUp();
  await editor.connection.sendRequest("shutdown");
  await expect(editor.explain()).rejects.toMatchObject({ code: -32600 });
  await editor.connection.sendNotification("exit");
  expect(await editor.exited).toBe(0);

  const early = spawnEditor(rig, []);
  await expect(early.explain()).rejects.toMatchObject({ code: -32002 });
  await early.connection.sendNotification("exit");
  const closed = spawnEditor(rig);
  closed.child.stdin.end();
  const orphan = spawnEditor(rig, ["--stdio", `--clientProcessId=${spawnSync(process.execPath, ["-v"]).pid}`]);
  expect(await Promise.all([early.exited, closed.exited, orphan.exited])).toEqual([1, 1, 1]);
});
