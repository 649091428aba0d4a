import { setTimeout as sleep } from "node:timers/promises";
import * as vscode from "vscode";
import { SENT_EACH_SIDE } from "../sdk/document.ts";
import { DEBOUNCE_MS, type Suggestions } from "../sdk/suggestions.ts";
import { notify } from "./notify.ts";

const NOTICE_MS = 15_000;

export function isEnabled(document: vscode.TextDocument | undefined): boolean {
  return vscode.workspace.getConfiguration("garrison.suggestions", document).get("enabled", true);
}

/** GhostText asks for a suggestion once typing pauses. Whatever goes wrong shows in the status bar alone. */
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
    { triggerKind, selectedCompletionInfo }: vscode.InlineCompletionContext,
    token: vscode.CancellationToken,
  ): Promise<vscode.InlineCompletionItem[]> {
    if (!isEnabled(document)) return [];
    const { version } = document;
    const isStale = (): boolean => token.isCancellationRequested || document.version !== version;
    if (triggerKind === vscode.InlineCompletionTriggerKind.Automatic)
      await sleep(vscode.workspace.getConfiguration("garrison.suggestions").get("debounceMs", DEBOUNCE_MS));
    if (isStale()) return [];

    const unwanted = new AbortController();
    const watches = [
      token.onCancellationRequested(() => unwanted.abort()),
      // The editor lets a request run on when the user types past it.
      vscode.workspace.onDidChangeTextDocument(() => isStale() && unwanted.abort()),
    ];
    // With a completion menu open, a suggestion is shown only if it extends the selected entry and replaces its range.
    const { range = new vscode.Range(position, position), text: selected = "" } = selectedCompletionInfo ?? {};
    const textFrom = (from: vscode.Position, distance: number): string =>
      document.getText(new vscode.Range(from, document.positionAt(Math.max(0, document.offsetAt(from) + distance))));
    const {
      text,
      outcome,
      notice,
      withheld = [],
    } = await this.#suggestions.suggest(
      {
        uri: document.uri.toString(),
        languageId: document.languageId,
        prefix: textFrom(range.start, -SENT_EACH_SIDE) + selected,
        suffix: textFrom(range.end, SENT_EACH_SIDE),
      },
      unwanted.signal,
    );
    for (const watch of watches) watch.dispose();
    if (notice !== undefined) vscode.window.setStatusBarMessage(`Garrison: ${notice}`, NOTICE_MS);
    for (const sentence of withheld) void notify("info", sentence);
    if (outcome !== "cancelled") this.#onOutcome();
    if (text === "" || isStale()) return [];
    return [new vscode.InlineCompletionItem(selected + text, range)];
  }
}
