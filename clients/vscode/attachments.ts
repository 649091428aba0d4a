import { basename } from "node:path";
import * as vscode from "vscode";
import type { ContentBlock } from "../../protocol/methods/session.ts";
import { MAX_ATTACHED_BYTES } from "../sdk/turn-text.ts";
import { DOCUMENTS } from "./ghost-text.ts";

export interface Attachment {
  readonly name: string;
  /** The daemon judges this URI against the exclusions. A selection's lines are in its fragment. */
  readonly uri: string;
  /** A whole file is read when the message is sent, with its unsaved changes. */
  text(): string;
}

/** Returns the active editor's selection, or else its whole file. */
export function activeAttachment(): Attachment | undefined {
  const { document, selection } = vscode.window.activeTextEditor ?? {};
  if (!document || !selection || vscode.languages.match(DOCUMENTS, document) === 0) return undefined;
  const [name, uri] = [basename(document.fileName), document.uri.toString()];
  if (selection.isEmpty) return { name, uri, text: () => document.getText() };
  const first = selection.start.line + 1;
  // A selection of whole lines ends at the start of the next.
  const last = selection.end.line + (selection.end.character === 0 ? 0 : 1);
  const lines = last > first ? `${first}-${last}` : first;
  const text = document.getText(selection);
  return { name: `${name}:${lines}`, uri: `${uri}#L${lines}`, text: () => text };
}

/** Returns the attachments as parts of a prompt, or why they cannot be sent. */
export function blocksOf(attachments: readonly Attachment[]): ContentBlock[] | string {
  const blocks: ContentBlock[] = [];
  let room = MAX_ATTACHED_BYTES;
  for (const attachment of attachments) {
    const text = attachment.text();
    room -= Buffer.byteLength(text);
    if (room < 0)
      return `Nothing was sent, because ${attachment.name} takes this message's attachments past the limit of 1 MiB. Remove it, and attach a selection.`;
    blocks.push({ type: "resource", resource: { uri: attachment.uri, text } });
  }
  return blocks;
}
