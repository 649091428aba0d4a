import { type Candidate, candidateAt } from "./assignment.ts";
import { kindOfName, type NameKind } from "./names.ts";
import type { SecretSpan } from "./pattern.ts";
import { matchAt } from "./pattern.ts";
import { JUDGED_LENGTH, looksLikePassword, looksLikeSecret } from "./values.ts";

const LONG_TAIL = /[\w+/=.~%-]*/y;
const LINE_END = /[ \t]{0,40}(?:[\r\n]|\\[rn]|$)|[ \t]{1,40}#/y;
/** A line that ends so holds more than one field, or closes a call or an object. */
const ENDS_LIST = /[,;}]$|^[\w$.]+[)\]]+$|^[\w+/=-]{12,}[;&,]\w{2,}=/;
const NEXT_FIELD = /[;&,][A-Za-z_][\w.-]{0,32}[=:]|(?:,[\w$]{1,3})?[,;)}\]]+$/;
/** Code calls, indexes, negates or combines names. */
const CODE = /^[!&*(]*[\w$.?:]*[([<](?:.*[)\]>([{,;:])?$|^!*[\w$.]+(?:\|\||&&|=>|\?\.|\?\?|[!=]==.)|^[({[]{2}/;
/** A sentence or a table says what the name's value is. */
const STATES = /\bis\b|(?<!\|)\|(?!\|)|<td>/;
const CALL = /^[\w$.]+[([]/;
const NAME_IN_CODE = /^[!&*-]*[A-Za-z_$][\w$]*(?:(?:\.|::|->)[\w$]+)*[!?]?$/;
const SAYS_IT_IS_A_SAMPLE = /^(?:sample|example|dummy|placeholder|change-?me|your[-_])/i;
const ID_OR_HASH = /^(?:[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}|[\da-f]{40}|[\da-f]{64})$/i;
/** Kubernetes and Compose refer to a stored secret by a name such as `my-app-tls-v2`. */
const NAME_OF_STORED_SECRET =
  /^(?=.*-(?:v\d{1,2}|tls|certs?|creds|credentials|config)(?:-|$))[a-z]{1,16}(?:-(?:[a-z]{1,16}|v?\d{1,2})){1,8}$/;
/** Google shows an app password in four groups. */
const APP_PASSWORD = /^([a-z]{4}) ([a-z]{4}) ([a-z]{4}) ([a-z]{4})$/;

/** Returns the span of the value whose name holds an anchor at `at`, if the two together say that it is a secret. */
export function namedValueAt(text: string, at: number): SecretSpan | undefined {
  const candidate = candidateAt(text, at);
  const kind = candidate && kindOfName(candidate.name);
  if (candidate === undefined || kind === undefined) return undefined;
  const { name, start, word } = candidate;
  const value = candidate.quoted ? word : unquotedValue(text, candidate);
  if (value === undefined || !isSecret(value.replace(APP_PASSWORD, "$1$2$3$4"), kind, candidate)) return undefined;
  const end = start + value.length;
  return {
    family: kind === "password" && !/secret/i.test(name) ? "password" : "secret",
    start,
    end: value.length < JUDGED_LENGTH ? end : end + (matchAt(LONG_TAIL, text, end)?.[0].length ?? 0),
  };
}

function isSecret(value: string, kind: NameKind, { name, separator, assigns, quoted }: Candidate): boolean {
  if (NAME_OF_STORED_SECRET.test(value) && /secrets?$/i.test(name)) return false;
  if (kind === "password" && assigns && looksLikePassword(value)) return true;
  if (!looksLikeSecret(value) || SAYS_IT_IS_A_SAMPLE.test(value)) return false;
  if (kind === "vague") return (assigns || STATES.test(separator)) && value.length >= 16 && !ID_OR_HASH.test(value);
  return assigns || (quoted ? /^[^/]{16}|^[\w+/=]{16}/ : /^[\w+/=~.-]{16,}$/).test(value);
}

/**
 * Returns a value that has no quotes, or nothing if it is code. One that has the rest of its line to itself may hold any
 * mark. Any other ends where the next field begins.
 */
function unquotedValue(text: string, { name, before, separator, word, start }: Candidate): string | undefined {
  const endsLine = (part: string): boolean => matchAt(LINE_END, text, start + part.length) !== null;
  const isField = /[;&?]/.test(before + name);
  const alone = !isField && endsLine(word) && !ENDS_LIST.test(word);
  if ((CODE.test(word) && !/[#@^~]/.test(word)) || (!endsLine(word) && CALL.test(word))) return undefined;
  const end = alone ? -1 : word.search(NEXT_FIELD);
  const value = end < 0 ? word : word.slice(0, end);
  if (!NAME_IN_CODE.test(value)) return value;
  // `user1` is a variable in `f(password=user1)`, and a password in `PASSWORD=user1`.
  const isSetting = separator === "=" && (isField || !/[,)]/.test(text.charAt(start + value.length)));
  if (isSetting || name.startsWith("--") || (endsLine(value) && !value.includes("."))) return value;
  return value.split(".").some(looksLikeSecret) ? value : undefined;
}
