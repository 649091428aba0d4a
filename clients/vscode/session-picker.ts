import * as vscode from "vscode";
import { messageOf } from "../../system/errors.ts";
import { notify } from "./notify.ts";
import type { Session, StoredSession } from "./session.ts";
import { folderName, folders } from "./workspace.ts";

const WHEN = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

/** Lets the user choose among the workspace's earlier sessions, from any client. */
export async function pickSession(current: Session): Promise<StoredSession | undefined> {
  const sessions = await current.list(folders()).catch((error: unknown) => void notify("warning", messageOf(error)));
  if (!sessions) return undefined;
  const entries = sessions.map(({ sessionId, cwd, title, updatedAt }) => ({
    // A list would draw `$(name)` as an icon.
    label: (title ?? "").replace(/\$\([\w~-]+\)/g, "\\$&"),
    description: [
      sessionId === current.stored?.sessionId && "open now",
      folderName(cwd),
      WHEN.format(new Date(updatedAt)),
    ]
      .filter(Boolean)
      .join(" · "),
    stored: { sessionId, cwd },
  }));
  const placeHolder = entries.length > 0 ? "Go on with an earlier session" : "This workspace has no earlier sessions";
  return (await vscode.window.showQuickPick(entries, { placeHolder, matchOnDescription: true }))?.stored;
}
