import { kindOfName } from "../../../protocol/secrets/names.ts";
import { findSecrets } from "../../../protocol/secrets/scan.ts";
import { looksLikeSecret, STAND_IN } from "../../../protocol/secrets/values.ts";
import { isOrdinaryValue } from "./ordinary.ts";
import { MIN_VALUE_LENGTH } from "./value-hash.ts";

const MAX_VALUE_LENGTH = 512;
const ASSIGNED =
  /(?<![\w.-])([\w.-]{1,64})["']?[ \t]{0,40}[=:][ \t]{0,40}(?:"([^"\n]{8,512})"|'([^'\n]{8,512})'|([^\s"']{8,512}))/g;
/** A shorter value could be a name, or the start of one, by chance. */
export const DISTINCT_LENGTH = 16;
const PASSPHRASE_LENGTH = 20;
/** These are a reference to a variable, a path, an address, a date, and a lockfile's hash. */
const NOT_A_SECRET = /^(\$[{(]|\$[A-Z_]+$|[<{[]|\.{0,2}\/\w+[/.]|~\/|\w+:\/\/|\d{4}-\d\d-\d\d|sha\d+[-:])/;
const WORDS = /^(?:[A-Z]?[a-z]{1,14}|[A-Z]{1,14})(?:[ _.:/-]+(?:[A-Z]?[a-z]{1,14}|[A-Z]{1,14}))*$/;
/** This is the name of a thing, such as `id_ed25519`. */
const SLUG = /^[a-z]+[_:/.-][a-z\d_:/.-]+$/;

/** Returns the values in an excluded file that look secret, and so are withheld even where they stand alone. */
export function secretValues(text: string, inSettings: boolean): string[] {
  const values = findSecrets(text).map(({ start, end }) => text.slice(start, end));
  for (const [, name = "", double, single, bare] of text.matchAll(ASSIGNED)) {
    // In code, a word without quotes is an expression.
    const value = double ?? single ?? (inSettings ? bare : undefined);
    if (value === undefined || NOT_A_SECRET.test(value) || isOrdinaryValue(value)) continue;
    if (isRandomWord(value) || isNamedSecret(name, value, inSettings)) values.push(value);
  }
  const fitting = values.filter(
    (value) => value.length >= MIN_VALUE_LENGTH && value.length <= MAX_VALUE_LENGTH && !isPlainName(value),
  );
  return [...new Set(fitting.flatMap((value) => [value, JSON.stringify(value).slice(1, -1)]))];
}

/** A word such as `shop_dev` would be withheld from all the code and prose that has it. */
function isPlainName(value: string): boolean {
  return /^[a-z]{1,14}$/i.test(value) || (value.length < DISTINCT_LENGTH && WORDS.test(value));
}

function isRandomWord(value: string): boolean {
  return value.length >= DISTINCT_LENGTH && /^[\w+/=-]+$/.test(value) && looksLikeSecret(value);
}

/** That its file is excluded speaks against a value, so this takes more for a secret than the scan of all text does. */
function isNamedSecret(name: string, value: string, inSettings: boolean): boolean {
  const kind = kindOfName(name);
  if (kind === undefined) return false;
  const chosen = kind === "password" || /secret/i.test(name);
  if (chosen && inSettings) return !WORDS.test(value) || (value.length >= PASSPHRASE_LENGTH && !STAND_IN.test(value));
  return looksLikeSecret(value) || (/^(?=.*\d)(?=.*[a-z])\S+$/i.test(value) && (chosen || !SLUG.test(value)));
}
