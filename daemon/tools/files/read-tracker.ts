import { hash } from "node:crypto";
import type { Session } from "../../conversation/session.ts";
import { ToolFailure } from "../../conversation/tool.ts";

interface LastRead {
  readonly digest: string;
  /** After a change by someone else, this is the first line that the model has not seen since. */
  readonly unseen: number | undefined;
}

/**
 * The tracker remembers what each session last saw of each file, so that a change from elsewhere is never overwritten
 * unseen.
 */
export class ReadTracker {
  readonly #sessions = new WeakMap<Session, Map<string, LastRead>>();

  /** `next` is the line after those shown, and undefined at the end of the file. */
  read(session: Session, path: string, bytes: Buffer, lines: { first: number; next: number | undefined }): void {
    const known = this.#of(session).get(path);
    const digest = digestOf(bytes);
    let unseen = known && known.digest !== digest ? 1 : known?.unseen;
    if (unseen !== undefined && lines.first <= unseen) unseen = lines.next && Math.max(unseen, lines.next);
    this.#of(session).set(path, { digest, unseen });
  }

  wrote(session: Session, path: string, bytes: Buffer | undefined): void {
    const files = this.#of(session);
    if (bytes) files.set(path, { digest: digestOf(bytes), unseen: files.get(path)?.unseen });
    else files.delete(path);
  }

  /** To replace a file `whole`, the model must have seen all of it since someone else changed it. */
  requireFresh(session: Session, path: string, bytes: Buffer, use: { name: string; whole: boolean }): void {
    const known = this.#of(session).get(path);
    if (known && known.digest !== digestOf(bytes)) throw changedMeanwhile(use.name);
    if (use.whole && known?.unseen !== undefined) {
      throw new ToolFailure(
        `${use.name} has changed, and you have seen only part of it since. Read it again from line ${known.unseen}, or use edit_file.`,
      ).showing(`${use.name} has changed since the model read all of it, so nothing was written.`);
    }
  }

  #of(session: Session): Map<string, LastRead> {
    const files = this.#sessions.get(session) ?? new Map<string, LastRead>();
    this.#sessions.set(session, files);
    return files;
  }
}

export function changedMeanwhile(name: string): ToolFailure {
  return new ToolFailure(`${name} has changed since it was read, so nothing was written. Read it again, then retry.`);
}

function digestOf(bytes: Buffer): string {
  return hash("sha256", bytes, "base64");
}
