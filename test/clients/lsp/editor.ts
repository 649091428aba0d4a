import { once } from "node:events";
import { createMessageConnection } from "vscode-jsonrpc/node";

/** An LSP client on a real `garrison lsp` process. `heard` holds all that the server sent unasked. */
export function spawnEditor(rig, args = ["--stdio"]) {
  const child = rig.spawn(["lsp", ...args]);
  const connection = createMessageConnection(child.stdout, child.stdin);
  const heard = [];
  const stdout = [];
  child.stdout.on("data", (chunk) => stdout.push(chunk));
  connection.onNotification((method, params) => void heard.push({ method, ...params }));
  connection.onRequest((method, params) => void heard.push({ method, ...params }));
  connection.listen();
  let version = 1;
  return {
    child,
    connection,
    heard,
    stdout,
    exited: once(child, "exit").then(([code]) => code),
    open: (path, text) =>
      connection.sendNotification("textDocument/didOpen", {
        textDocument: { uri: rig.uri(path), languageId: "javascript", version, text },
      }),
    change: (path, replaced, text) =>
      connection.sendNotification("textDocument/didChange", {
        textDocument: { uri: rig.uri(path), version: ++version },
        contentChanges: [{ range: replaced, text }],
      }),
    async complete(path, line, character, { token, ...context } = {}) {
      const params = {
        textDocument: { uri: rig.uri(path) },
        position: { line, character },
        context: { triggerKind: 2, ...context },
      };
      return (await connection.sendRequest("textDocument/inlineCompletion", params, ...(token ? [token] : []))).items;
    },
    explain: (...given) =>
      connection.sendRequest("workspace/executeCommand", { command: "garrison.explain", arguments: given }),
  };
}

export async function startEditor(rig, params = {}) {
  const editor = spawnEditor(rig);
  const { capabilities } = await editor.connection.sendRequest("initialize", {
    processId: null,
    rootUri: rig.uri("."),
    capabilities: { workspace: { workspaceFolders: true } },
    ...params,
  });
  await editor.connection.sendNotification("initialized", {});
  return { ...editor, capabilities };
}

export function range(line, from, to = from) {
  return { start: { line, character: from }, end: { line, character: to } };
}
