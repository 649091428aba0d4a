import * as vscode from "vscode";
import type { Conversation } from "./conversation.ts";
import { MessageQueue } from "./message-queue.ts";
import type { Controls, FromView, Item, ToView } from "./messages.ts";
import { activeAttachment, activeFolder, folderName } from "./workspace.ts";

const FRAME_MS = 30;

/** A ChatView keeps the webview in step with the conversation, which outlives it. */
export class ChatView implements vscode.WebviewViewProvider {
  readonly queue: MessageQueue;
  readonly #media: vscode.Uri;
  readonly #conversation: Conversation;
  #view: vscode.WebviewView | undefined;
  /** These are the items that the page shows. They are absent until the page listens. */
  #shown: readonly Item[] | undefined;
  #frame: NodeJS.Timeout | undefined;
  #focus = false;

  constructor(extension: vscode.Uri, conversation: Conversation) {
    this.#media = vscode.Uri.joinPath(extension, "media");
    this.#conversation = conversation;
    this.queue = new MessageQueue(conversation, () => this.update());
  }

  resolveWebviewView(view: vscode.WebviewView): void {
    this.#view = view;
    view.webview.options = { enableScripts: true, enableForms: false, localResourceRoots: [this.#media] };
    view.webview.onDidReceiveMessage((message: FromView) => this.#receive(message));
    view.onDidDispose(() => {
      this.#view = undefined;
      this.#shown = undefined;
    });
    view.webview.html = this.#page(view.webview);
  }

  async reveal(): Promise<void> {
    await vscode.commands.executeCommand("garrison.chat.focus");
    this.#focus = true;
    this.update();
  }

  /** Attaches the active editor's selection, or else its file, to the next message. */
  attach(): void {
    const added = activeAttachment();
    if (added) this.queue.attach(added);
    this.update();
  }

  /** A stream's many chunks go out a frame at a time. */
  update(): void {
    this.#frame ??= setTimeout(() => this.#post(), FRAME_MS);
  }

  #post(): void {
    this.#frame = undefined;
    const shown = this.#shown;
    if (!this.#view || !shown) return;
    const { items, busy, session } = this.#conversation;
    const changed = [...items.entries()].filter(([index, item]) => shown[index] !== item);
    const message: ToView = {
      length: items.length,
      changed,
      plan: session.transcript.plan,
      busy,
      focus: this.#focus,
      controls: this.#controls(),
      unsent: this.queue.takeUnsent(),
    };
    void this.#view.webview.postMessage(message);
    this.#shown = [...items];
    this.#focus = false;
    const value = items.filter((item) => "choices" in item && item.choices?.length).length;
    this.#view.badge = { value, tooltip: value > 0 ? "Garrison is waiting for you" : "" };
  }

  #controls(): Controls {
    const { state, stored } = this.#conversation.session;
    const { commands = [], modes, modeId, model, context, cost } = state;
    const folder = activeFolder();
    const { attachments, waiting } = this.queue;
    const active = activeAttachment();
    const modeOptions = modes.map(({ id, name, description }) => ({ id, label: name, about: description }));
    return {
      commands,
      mode: modeId === undefined ? undefined : { current: modeId, options: modeOptions },
      model: model && {
        current: model.currentValue,
        options: model.options.map(({ value, description }) => ({ id: value, label: value, about: description })),
      },
      usage: [context?.text, cost].filter(Boolean).join(" · "),
      nearlyFull: context?.nearlyFull ?? false,
      folder: stored && folderName(stored.cwd),
      otherFolder: folder && folder !== stored?.cwd ? folderName(folder) : undefined,
      waiting,
      attachments: attachments.map(({ name }) => name),
      attachable: attachments.some(({ uri }) => uri === active?.uri) ? undefined : active?.name,
    };
  }

  #receive(message: FromView): void {
    if (message.type === "send") void this.queue.send(message.text);
    else if (message.type === "take back") this.queue.takeBack();
    else if (message.type === "choose") this.#conversation.choose(message.index, message.id, message.reason);
    else if (message.type === "select") void this.#conversation.select(message.what, message.id);
    else if (message.type === "cancel") this.#conversation.cancel();
    else if (message.type === "new session") void this.#conversation.switchTo();
    else if (message.type === "attach") this.attach();
    else if (message.type === "detach") this.queue.detach(message.index);
    else {
      this.#shown = [];
      void this.#conversation.open();
    }
    // An answer to a selection comes from the daemon, and until then the page shows what was chosen.
    if (message.type !== "select") this.update();
  }

  #page(webview: vscode.Webview): string {
    const address = (name: string): vscode.Uri => webview.asWebviewUri(vscode.Uri.joinPath(this.#media, name));
    const nonce = crypto.randomUUID();
    const policy = `default-src 'none'; style-src ${webview.cspSource}; script-src 'nonce-${nonce}'; base-uri 'none'; form-action 'none'`;
    return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<link rel="stylesheet" href="${address("chat.css")}">
<title>Garrison chat</title>
</head>
<body>
<main id="items" role="log" aria-label="Conversation" tabindex="0"></main>
<p id="welcome">Ask about this folder, or for a change. Your policy decides what the model may see and do.<br><br>Type <code>/</code> for commands.</p>
<details id="plan" open hidden><summary id="plan-title"></summary><ul id="plan-entries"></ul></details>
<footer>
<div id="queued" role="group" aria-label="Waiting to be sent"></div>
<p id="unsent" class="warning" role="alert" hidden></p>
<ul id="commands" role="listbox" aria-label="Commands" hidden></ul>
<p id="folder" hidden><span id="folder-name"></span> <button id="other-folder" class="chip offered"></button></p>
<div id="box">
<div id="attachments"></div>
<textarea id="message" rows="2" aria-label="Message" aria-controls="commands" aria-autocomplete="list"></textarea>
<div id="choices"><select id="mode" aria-label="Mode" hidden></select><select id="model" aria-label="Model" hidden></select><button id="cancel" class="secondary" hidden>Cancel</button><button id="send">Send</button></div>
</div>
<div id="state"><span id="hint" role="status"></span><span id="usage"></span></div>
</footer>
<script nonce="${nonce}" src="${address("chat.js")}"></script>
</body>
</html>`;
  }
}
