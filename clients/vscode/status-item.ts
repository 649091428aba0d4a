import * as vscode from "vscode";
import type { Suggestions } from "../sdk/suggestions.ts";
import { isEnabled } from "./ghost-text.ts";
import { notify } from "./notify.ts";
import { isServed } from "./workspace.ts";

const POLL_MS = 2000;
const LABELS = {
  ready: "$(shield) Garrison",
  off: "$(circle-slash) Garrison: off",
  refused: "$(lock) Garrison: refused",
  trouble: "$(warning) Garrison: needs attention",
  unavailable: "$(debug-disconnect) Garrison: not running",
} as const;

interface SuggestionState {
  readonly state: keyof typeof LABELS;
  readonly message: string;
}

/** A StatusItem shows the state of suggestions in the active document. It opens a notification only when clicked. */
export class StatusItem {
  readonly #item = vscode.window.createStatusBarItem("status", vscode.StatusBarAlignment.Right, 100);
  readonly #suggestions: Suggestions;
  /** Nothing tells a client that the daemon has come or gone, or that the policy has changed. */
  readonly #poll = setInterval(() => this.#waiting === 0 && void this.refresh(), POLL_MS);
  #asked = 0;
  #waiting = 0;

  constructor(suggestions: Suggestions) {
    this.#suggestions = suggestions;
    this.#item.name = "Garrison";
    this.#item.text = "$(loading~spin) Garrison: starting";
    this.#item.command = "garrison.explain";
    this.#item.show();
  }

  /** It starts a daemon only with `start`, so that one that the user has stopped stays stopped. */
  async refresh({ start = false } = {}): Promise<SuggestionState> {
    const mine = ++this.#asked;
    this.#waiting++;
    const current = await this.#currentState(vscode.window.activeTextEditor?.document, start);
    this.#waiting--;
    // An answer about the last document may come after the one about this.
    if (mine !== this.#asked) return current;
    this.#item.text = LABELS[current.state];
    this.#item.tooltip = current.message;
    this.#item.backgroundColor =
      current.state === "unavailable" ? new vscode.ThemeColor("statusBarItem.warningBackground") : undefined;
    return current;
  }

  async explain(): Promise<void> {
    const { state, message } = await this.refresh({ start: true });
    const severity = state === "ready" || state === "off" ? "info" : "warning";
    if (state !== "off" && state !== "unavailable") await notify(severity, message);
    else if (await notify(severity, message, "Open Settings"))
      await vscode.commands.executeCommand("workbench.action.openSettings", "@ext:garrison.garrison");
  }

  dispose(): void {
    clearInterval(this.#poll);
    this.#item.dispose();
  }

  async #currentState(document: vscode.TextDocument | undefined, start: boolean): Promise<SuggestionState> {
    if (!isEnabled(document))
      return { state: "off", message: "Suggestions are off here. Turn on the setting garrison.suggestions.enabled." };
    if (!vscode.workspace.getConfiguration("editor", document).get("inlineSuggest.enabled", true))
      return {
        state: "off",
        message: "The editor hides ghost text. Turn on the setting editor.inlineSuggest.enabled.",
      };
    const uri = isServed(document) ? document.uri.toString() : undefined;
    const { state, message, status } = await this.#suggestions.explain(uri, { start });
    if (!status) return { state: "unavailable", message };
    if (state !== "ready") return { state, message };
    const provider = status.providers.find(({ usedFor }) => usedFor.includes("completion"));
    const policy = status.policy.inForce;
    const facts = [
      provider && `Provider: ${provider.name}.`,
      policy && `Policy: ${policy.name}, version ${policy.version}.`,
    ];
    return { state, message: [message, ...facts].filter(Boolean).join(" ") };
  }
}
