import { attempt } from "../errors.ts";

const [QUOTE, BACKSLASH] = [0x22, 0x5c];

export type JsonObject = Readonly<Record<string, unknown>>;

/** A slot is a place in parsed JSON: a member of an object, or an element of an array. */
export interface Slot {
  readonly holder: object;
  readonly key: string | number;
}

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** The functions from here on read JSON of unknown shape. A value of another type counts as absent. */
export function objectOf(value: unknown): JsonObject {
  return isObject(value) ? value : {};
}

export function textOf(value: unknown): string {
  return typeof value === "string" ? value : "";
}

export function countOf(value: unknown): number | undefined {
  return typeof value === "number" && Number.isFinite(value) && value >= 0 ? Math.ceil(value) : undefined;
}

export function objectsIn(list: unknown): JsonObject[] {
  return Array.isArray(list) ? list.filter(isObject) : [];
}

/** Returns each object in a list together with its place. */
export function slotsIn(list: unknown): [JsonObject, Slot][] {
  const found: [JsonObject, Slot][] = [];
  if (Array.isArray(list))
    for (const [key, item] of list.entries()) if (isObject(item)) found.push([item, { holder: list, key }]);
  return found;
}

export function valueAt({ holder, key }: Slot): unknown {
  return (holder as JsonObject)[key];
}

/** Returns nothing for text that is not JSON. */
export function parseJson(text: string): unknown {
  return attempt((): unknown => JSON.parse(text));
}

/** Returns the offset after the string literal that opens at `start`, or the text's length if it never closes. */
export function literalEnd(text: string, start: number): number {
  for (let at = text.indexOf('"', start + 1); at >= 0; at = text.indexOf('"', at + 1)) {
    let slashes = 0;
    while (text[at - 1 - slashes] === "\\") slashes++;
    if (slashes % 2 === 0) return at + 1;
  }
  return text.length;
}

/** Returns the offset of the quote that closes the literal at `start`, or the length of the bytes if none does. */
export function closingQuote(json: Buffer, start: number): number {
  for (let at = json.indexOf(QUOTE, start + 1); at >= 0; at = json.indexOf(QUOTE, at + 1)) {
    let slashes = 0;
    while (json[at - 1 - slashes] === BACKSLASH) slashes++;
    if (slashes % 2 === 0) return at;
  }
  return json.length;
}
