import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { textAt } from "./files/text.ts";

/** The build's entry names its chunks by their hashes, so it changes whenever any of the code does. */
const ENTRY = fileURLToPath(new URL("garrison.js", import.meta.url));
const entryAtStart = textAt(ENTRY);

/** Gives the cause and the fix, if Garrison's files or its Node have been replaced since this process began. */
export function upgradeWarning(): string | undefined {
  if (textAt(ENTRY) !== entryAtStart)
    return "Garrison was upgraded or moved while the daemon was running; run `garrison restart`.";
  if (existsSync(process.execPath)) return undefined;
  return `The Node that runs the daemon, ${process.version}, has been removed; run \`garrison restart\`.`;
}
