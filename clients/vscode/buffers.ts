import * as vscode from "vscode";
import { CODE, RpcError } from "../../protocol/rpc/errors.ts";
import { attempt } from "../../system/errors.ts";
import { decode } from "../../system/files/decode.ts";
import { readBounded } from "../../system/files/text.ts";
import { resolveLinks } from "../../system/paths.ts";
import type { EditorBuffers } from "../sdk/client.ts";

/** These let the file tools see unsaved changes, and put an edit where the next save cannot undo it. */
export const BUFFERS: EditorBuffers = {
  read: (path) => documentAt(path)?.getText(),
  async write(path, text) {
    const document = documentAt(path);
    // This answer has the daemon write the disk itself, which opens no tab and runs no formatter.
    if (!document) throw new RpcError(CODE.methodNotFound, "The editor does not hold this file.");
    const before = document.getText();
    if (!(await replace(document, text))) throw new RpcError(CODE.internal, "the file was being typed in");
    // A read-only document takes an edit and never counts as unsaved, so only the disk tells whether a save was needed.
    if ((await document.save()) || isSaved(document)) return;
    await replace(document, before);
    throw new RpcError(CODE.internal, "it could not be saved. Check that it is writable, and not newer on disk");
  },
};

/**
 * Returns the open document of a file, under any of its names. One that is neither edited nor the same as the disk is
 * passed over: the editor is about to load it again, or has changed its line ends or misread its encoding.
 */
function documentAt(path: string): vscode.TextDocument | undefined {
  const real = attempt(() => resolveLinks(path)) ?? path;
  const open = vscode.workspace.textDocuments.filter(
    ({ uri }) => uri.scheme === "file" && attempt(() => resolveLinks(uri.fsPath)) === real,
  );
  return open.find(({ isDirty }) => isDirty) ?? open.find(isSaved);
}

/** Returns what a document's file holds now. A document stops following its file once it is closed. */
export function currentText(document: vscode.TextDocument): string {
  if (!document.isClosed || document.isUntitled) return document.getText();
  return documentAt(document.uri.fsPath)?.getText() ?? savedText(document) ?? document.getText();
}

function isSaved(document: vscode.TextDocument): boolean {
  return document.getText() === savedText(document);
}

function savedText({ uri }: vscode.TextDocument): string | undefined {
  return attempt(() => decode(readBounded(uri.fsPath))?.text);
}

/** VS Code narrows the edit to what differs, so the cursor stays where it was. */
function replace(document: vscode.TextDocument, text: string): Thenable<boolean> {
  const edit = new vscode.WorkspaceEdit();
  edit.replace(document.uri, document.validateRange(new vscode.Range(0, 0, document.lineCount, 0)), text);
  return vscode.workspace.applyEdit(edit);
}
