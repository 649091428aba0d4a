import { randomUUID } from "node:crypto";
import { writeFileSync } from "node:fs";
import { findPaths } from "../../../protocol/config/paths.ts";
import { attempt } from "../../../system/errors.ts";
import { textAt } from "../../../system/files/text.ts";
import type { Environment } from "../../../system/programs.ts";

/**
 * Tells connected clients that the coming stop is a restart. It is a file, so that it works with a daemon of any
 * version. A restart goes ahead without it, as it must on a full disk.
 */
export function markRestart(env: Environment): void {
  attempt(() => writeFileSync(findPaths(env).restartMark, randomUUID(), { mode: 0o600 }));
}

/** Returns a function that says whether a restart has begun since this call. */
export function watchForRestart(env: Environment): () => boolean {
  const { restartMark } = findPaths(env);
  const before = textAt(restartMark);
  return () => textAt(restartMark) !== before;
}
