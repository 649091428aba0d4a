import * as vscode from "vscode";
import type { Launch } from "../sdk/socket.ts";
import { Suggestions } from "../sdk/suggestions.ts";
import { BUFFERS } from "./buffers.ts";
import { ChatView } from "./chat-view.ts";
import { Conversation } from "./conversation.ts";
import { GhostText } from "./ghost-text.ts";
import { findLaunch } from "./launch.ts";
import type { StoredSession } from "./session.ts";
import { pickSession } from "./session-picker.ts";
import { StatusItem } from "./status-item.ts";
import { activeFolder, DOCUMENTS, folders } from "./workspace.ts";

export function activate(context: vscode.ExtensionContext): void {
  const suggestions = new Suggestions({ launch, folders });
  const status = new StatusItem(suggestions);
  const refresh = (): void => void status.refresh();
  const conversation = new Conversation(
    {
      connect: { launch, buffers: BUFFERS },
      root: () => activeFolder() ?? folders()[0],
      store: (session) => void context.workspaceState.update("session", session),
      onChange: () => chat.update(),
    },
    context.workspaceState.get<StoredSession>("session"),
  );
  const chat: ChatView = new ChatView(context.extensionUri, conversation);
  const commands: Record<string, () => unknown> = {
    "garrison.explain": () => status.explain(),
    "garrison.openChat": () => chat.reveal(),
    "garrison.cancel": () => conversation.cancel(),
    "garrison.newSession": () => Promise.all([conversation.switchTo(), chat.reveal()]),
    "garrison.sessions": async () => {
      const chosen = await pickSession(conversation.session);
      if (!chosen) return;
      const isRunning = conversation.busy && chosen.sessionId === conversation.session.stored?.sessionId;
      await Promise.all([isRunning || conversation.switchTo(chosen), chat.reveal()]);
    },
    "garrison.attach": () => {
      chat.attach();
      return chat.reveal();
    },
    "garrison.saveContext": () => Promise.all([chat.queue.send("/save"), chat.reveal()]),
  };

  context.subscriptions.push(
    status,
    ...Object.entries(commands).map(([name, run]) => vscode.commands.registerCommand(name, run)),
    vscode.languages.registerInlineCompletionItemProvider(DOCUMENTS, new GhostText(suggestions, refresh)),
    vscode.window.registerWebviewViewProvider("garrison.chat", chat, {
      webviewOptions: { retainContextWhenHidden: true },
    }),
    vscode.window.onDidChangeActiveTextEditor(refresh),
    vscode.window.onDidChangeActiveTextEditor(() => chat.update()),
    vscode.window.onDidChangeTextEditorSelection(() => chat.update()),
    vscode.workspace.onDidChangeWorkspaceFolders(() => chat.update()),
    vscode.workspace.onDidChangeConfiguration((change) => change.affectsConfiguration("garrison") && refresh()),
    { dispose: () => Promise.all([suggestions.close(), conversation.close()]) },
  );
  void status.refresh({ start: true });
}

function launch(): Launch {
  // The manifest's machine scope already keeps a workspace's value out; this does not rely on it.
  const setting = vscode.workspace.getConfiguration("garrison").inspect<unknown>("executable")?.globalValue;
  return findLaunch({
    setting: typeof setting === "string" ? setting.trim() : "",
    env: process.env,
    folders: folders(),
  });
}
