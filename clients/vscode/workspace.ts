import { basename } from "node:path";
import * as vscode from "vscode";
import { currentText } from "./buffers.ts";
import type { Attachment } from "./message-queue.ts";

/** Garrison works on these documents, and not on the likes of an output channel or an old version from git. */
export const DOCUMENTS: vscode.DocumentSelector = [{ scheme: "file" }, { scheme: "untitled" }];

export function isServed(document: vscode.TextDocument | undefined): document is vscode.TextDocument {
  return document !== undefined && vscode.languages.match(DOCUMENTS, document) > 0;
}

export function folders(): string[] {
  return (vscode.workspace.workspaceFolders ?? []).flatMap(({ uri }) => (uri.scheme === "file" ? [uri.fsPath] : []));
}

/** Returns the workspace folder of the active file. */
export function activeFolder(): string | undefined {
  const active = vscode.window.activeTextEditor?.document.uri;
  return active && vscode.workspace.getWorkspaceFolder(active)?.uri.fsPath;
}

/** Names a session's folder as the explorer does, unless it is the only one of the workspace. */
export function folderName(path: string): string | undefined {
  if (folders().every((folder) => folder === path)) return undefined;
  return vscode.workspace.workspaceFolders?.find(({ uri }) => uri.fsPath === path)?.name ?? basename(path);
}

/** Returns the active editor's selection, or else its whole file. */
export function activeAttachment(): Attachment | undefined {
  const { document, selection } = vscode.window.activeTextEditor ?? {};
  if (!selection || !isServed(document)) return undefined;
  const [name, uri] = [basename(document.fileName), document.uri.toString()];
  if (selection.isEmpty) return { name, uri, text: () => currentText(document) };
  const first = selection.start.line + 1;
  // A selection of whole lines ends at the start of the next.
  const last = selection.end.line + (selection.end.character === 0 ? 0 : 1);
  const lines = last > first ? `${first}-${last}` : first;
  const text = document.getText(selection);
  return { name: `${name}:${lines}`, uri: `${uri}#L${lines}`, text: () => text };
}
