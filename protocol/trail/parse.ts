import { isUtf8 } from "node:buffer";
import { countMembers } from "../rpc/json-limits.ts";
import type { Entry } from "./entries.ts";
import { gapBetween, type Head, type Link, readLink } from "./line.ts";

/** Gives the line's link if it is a valid entry that comes right after `head`. A string says why it is not. */
export function checkLine(head: Head, line: Buffer): Link | string {
  const link = readLink(line);
  if (typeof link === "string") return link;
  const entry = gapBetween(head, link) ?? parseEntry(line);
  return typeof entry === "string" ? entry : link;
}

/** Returns a line's entry, if every JSON reader would agree on it. A string says why they might not. */
export function parseEntry(line: Buffer): Entry | string {
  if (!isUtf8(line)) return "it is not UTF-8 text";
  const text = line.toString();
  let entry: unknown;
  try {
    entry = JSON.parse(text);
  } catch {
    return "it is not valid JSON";
  }
  if (typeof entry !== "object" || entry === null || Array.isArray(entry)) return "it is not a JSON object";
  // Most lines have no more members than the entry has keys, and counting them is far quicker than comparing them.
  if (countMembers(line, Number.POSITIVE_INFINITY, Number.POSITIVE_INFINITY) === Object.keys(entry).length)
    return entry as Entry;
  return repeatsKey(text) ? "it repeats a key, so two readers could take it differently" : (entry as Entry);
}

/** Takes valid JSON. Keys are compared with their escapes undone. */
function repeatsKey(json: string): boolean {
  const open: Set<string>[] = [];
  for (const [token, key, colon] of json.matchAll(/("[^"\\]*(?:\\.[^"\\]*)*")(\s*:)?|[{}]/g)) {
    if (token === "{") open.push(new Set());
    else if (token === "}") open.pop();
    else if (key && colon) {
      const name: string = key.includes("\\") ? JSON.parse(key) : key.slice(1, -1);
      if (open.at(-1)?.has(name)) return true;
      open.at(-1)?.add(name);
    }
  }
  return false;
}
