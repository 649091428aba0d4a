import * as vscode from "vscode";

/** Shows a notification, and says whether its button was clicked. Without a button, only the first line would show. */
export async function notify(severity: "info" | "warning", sentence: string, button = "Close"): Promise<boolean> {
  // VS Code turns [text](target) into a link, and a sentence may quote a policy, a provider or a file's name.
  const text = sentence.replaceAll("](", "] (");
  const clicked = await (severity === "info"
    ? vscode.window.showInformationMessage(text, button)
    : vscode.window.showWarningMessage(text, button));
  return clicked === button;
}
