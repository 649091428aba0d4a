import { hash } from "node:crypto";
import { firstFew } from "../../../system/text.ts";

const MAX_NAME = 64;
const MAX_NAMED = 30;
const MAX_SERVER = 32;
const DIGEST_LENGTH = 12;
const LOOKS_ALTERED = /-[0-9a-f]{12}$/;

/**
 * A server's prefix is `mcp__SERVER__`. SERVER holds no `__` and does not end in `_`, so no prefix begins another, and
 * a rule for `mcp__ops__*` covers one server only.
 */
export function serverPrefix(server: string): string {
  const safe = server.replace(/[^A-Za-z0-9-]+/g, "_").replace(/^_|_$/g, "");
  return `mcp__${fitName(server, safe, MAX_SERVER)}__`;
}

export function toolName(server: string, tool: string): string {
  const prefix = serverPrefix(server);
  return prefix + fitName(tool, tool.replace(/[^\w-]/g, "_"), MAX_NAME - prefix.length);
}

/**
 * An altered name ends in a digest of the original, so it depends on no other name and is the same in every session.
 */
function fitName(original: string, safe: string, room: number): string {
  if (safe === original && safe !== "" && safe.length <= room && !LOOKS_ALTERED.test(safe)) return safe;
  const digest = hash("sha256", original).slice(0, DIGEST_LENGTH);
  return `${safe.slice(0, room - DIGEST_LENGTH - 1)}-${digest}`;
}

/** `someNames` lists tools for the user, and counts those past the first thirty. */
export function someNames(names: readonly string[]): string {
  return firstFew(names, MAX_NAMED);
}
