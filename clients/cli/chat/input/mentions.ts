import { execFile } from "node:child_process";
import { statSync } from "node:fs";
import { basename, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import type { ContentBlock } from "../../../../protocol/methods/session.ts";
import { attempt } from "../../../../system/errors.ts";
import { UsageError } from "../../../../system/exit.ts";
import { decode } from "../../../../system/files/decode.ts";
import { readBounded } from "../../../../system/files/text.ts";
import { isInside, resolveLinks } from "../../../../system/paths.ts";
import { MAX_ATTACHED_BYTES } from "../../../sdk/turn-text.ts";

const LISTING = { timeout: 3000, maxBuffer: 8 * 1024 * 1024 };
const MENTION = /(?<=^|[\s(])@(?:"([^"\n]+)"|(\S+))/g;

/** Returns how a path is written in a message. */
export function mention(path: string): string {
  return /\s/.test(path) ? `@"${path}"` : `@${path}`;
}

/** Lists the project's files that git does not ignore. In a huge folder, it lists those that are found in time. */
export async function projectFiles(cwd: string): Promise<string[]> {
  const { rgPath } = await import("@vscode/ripgrep");
  const options = [
    "--no-config",
    "--files",
    "--null",
    "--hidden",
    "--no-require-git",
    "-g",
    "!.git",
    "-g",
    "!node_modules",
  ];
  return new Promise((done) =>
    execFile(rgPath, options, { cwd, ...LISTING }, (_, listed) => done(listed.split("\0").slice(0, -1))),
  );
}

/**
 * Returns the files that a message names with `@`, for the daemon to judge as it does any attachment. A word that names
 * nothing, such as `@types/node`, is only text. It throws `UsageError` for a file that cannot be attached.
 */
export function attachmentsOf(message: string, cwd: string): ContentBlock[] {
  const named = [...message.matchAll(MENTION)].flatMap(([, quoted, bare = ""]) => {
    const readings = quoted ? [quoted] : [bare, bare.replace(/(:\d+(-\d+)?|'s)?[.,;:!?)]*$/, "")];
    return readings.find((name) => name !== "" && attempt(() => statSync(resolve(cwd, name)))) ?? [];
  });
  let room = MAX_ATTACHED_BYTES;
  return [...new Set(named)].map((name): ContentBlock => {
    const path = resolve(cwd, name);
    const refuse = (why: string): UsageError =>
      new UsageError(`Nothing was sent, because ${name} ${why}. Press Up, and remove its @.`);
    // A pasted text could name any file, and the file tools stay inside the project too.
    if (!isInside(resolveLinks(cwd), resolveLinks(path))) throw refuse("is outside this folder");
    const uri = pathToFileURL(path).href;
    const stats = statSync(path);
    if (stats.isDirectory()) return { type: "resource_link", uri, name: basename(path) };
    room -= stats.size;
    if (room < 0) throw refuse("takes this message's attachments past the limit of 1 MiB");
    const text = stats.isFile() ? decode(readBounded(path))?.text : undefined;
    if (text === undefined) throw refuse("is not a text file");
    return { type: "resource", resource: { uri, text } };
  });
}
