import { closingQuote } from "../../system/json/values.ts";

export const MAX_DEPTH = 64;
export const MAX_VALUES = 20_000;

const [QUOTE, COMMA, COLON, OPEN, CLOSE] = [0x22, 0x2c, 0x3a, 0x7b, 0x7d];
/** Setting this bit makes a square bracket a curly one. */
const CURLY = 0x20;

/**
 * Checks the limits before parsing, because a few megabytes of brackets parse into hundreds, and each bad item costs an
 * error.
 */
export function exceedsJsonLimits(json: Buffer): boolean {
  return countMembers(json, MAX_DEPTH, MAX_VALUES) === undefined;
}

/** Counts the members of all the objects in `json`. It returns nothing as soon as a limit is passed. */
export function countMembers(json: Buffer, maxDepth: number, maxValues: number): number | undefined {
  let members = 0;
  let depth = 0;
  let values = 0;
  for (let at = 0; at < json.length; at++) {
    const byte = json[at] ?? 0;
    if (byte === QUOTE) at = closingQuote(json, at);
    else if (byte === COMMA) values++;
    else if (byte === COLON) members++;
    else if ((byte | CURLY) === CLOSE) depth--;
    else if ((byte | CURLY) === OPEN) {
      depth++;
      values++;
    }
    if (depth > maxDepth || values > maxValues) return undefined;
  }
  return members;
}
