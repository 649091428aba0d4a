import { setTimeout as sleep } from "node:timers/promises";
import * as vscode from "vscode";
import { SENT_EACH_SIDE } from "../sdk/document.ts";
import type { Suggestions } from "../sdk/suggestions.ts";

export const DOCUMENTS: vscode.DocumentSelector = [{ scheme: "file" }, { scheme: "untitled" }];

export function isEnabled(document: vscode.TextDocument | undefined): boolean {
  return vscode.workspace.getConfiguration("garrison.suggestions", document).get("enabled", true);
}

/** Asks once typing pauses. Whatever goes wrong shows in the status bar alone. */
export class GhostText implements vscode.InlineCompletionItemProvider {
  readonly #suggestions: Suggestions;
  readonly #onOutcome: () => void;

  constructor(suggestions: Suggestions, onOutcome: () => void) {
    this.#suggestions = suggestions;
    this.#onOutcome = onOutcome;
  }

  async provideInlineCompletionItems(
    document: vscode.TextDocument,
    position: vscode.Position,
    { triggerKind }: vscode.InlineCompletionContext,
    token: vscode.CancellationToken,
  ): Promise<vscode.InlineCompletionItem[]> {
    if (!isEnabled(document)) return [];
    const { version } = document;
    const isStale = (): boolean => token.isCancellationRequested || document.version !== version;
    if (triggerKind === vscode.InlineCompletionTriggerKind.Automatic)
      await sleep(vscode.workspace.getConfiguration("garrison.suggestions").get("debounceMs", 150));
    if (isStale()) return [];

    const unwanted = new AbortController();
    const watches = [
      token.onCancellationRequested(() => unwanted.abort()),
      // The editor lets a request run on when the user types past it.
      vscode.workspace.onDidChangeTextDocument(() => isStale() && unwanted.abort()),
    ];
    const offset = document.offsetAt(position);
    const upTo = (distance: number): string =>
      document.getText(new vscode.Range(position, document.positionAt(Math.max(0, offset + distance))));
    const { text, outcome } = await this.#suggestions.suggest(
      {
        uri: document.uri.toString(),
        languageId: document.languageId,
        prefix: upTo(-SENT_EACH_SIDE),
        suffix: upTo(SENT_EACH_SIDE),
      },
      unwanted.signal,
    );
    for (const watch of watches) watch.dispose();
    if (outcome !== "cancelled") this.#onOutcome();
    if (text === "" || isStale()) return [];
    return [new vscode.InlineCompletionItem(text, new vscode.Range(position, position))];
  }
}
