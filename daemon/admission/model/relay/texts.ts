import { PLACEHOLDER, type Redactor, redact } from "../../../../protocol/secrets/redact.ts";
import { literalEnd, parseJson } from "../../../../system/json/values.ts";
import { KEY_PREFIX } from "../../../conversation/relay.ts";

/** Each of the cache's two generations holds this much. It is several long conversations. */
const GENERATION_CHARACTERS = 12 * 2 ** 20;
const ENTRY_CHARACTERS = 100;
const KEY_CHARACTERS = 64;
const PLACEHOLDERS = new RegExp(PLACEHOLDER, "g");
const STARTS_AS_JSON = /^\s*[[{"]/;

export interface FilteredText {
  /** This is empty unless the text was changed. */
  readonly text: string;
  readonly changed: boolean;
  readonly secrets: readonly string[];
  /** These are the placeholders in a text that was changed. */
  readonly placeholders: string;
  /** The text holds something that starts as a gateway key does. */
  readonly mayHoldKey: boolean;
}

interface Cached extends FilteredText {
  readonly original: string;
  readonly redactor: Redactor;
  readonly strict: boolean;
}

/** Redacts the strings of requests. An agent sends its whole history every time, so each result is kept for a while. */
export class TextCache {
  #young = new Map<string, Cached>();
  #old = new Map<string, Cached>();
  #characters = 0;

  /** `strict` is for a string that must still be JSON afterwards. */
  get(text: string, redactor: Redactor, strict: boolean): FilteredText | undefined {
    const young = this.#young.get(keyIn(this.#young, text));
    const found = young ?? this.#old.get(keyIn(this.#old, text));
    if (found?.original !== text) return undefined;
    if (found.redactor !== redactor || found.strict !== strict) return undefined;
    if (!young) this.#keep(text, found);
    return found;
  }

  filter(text: string, redactor: Redactor, strict: boolean): FilteredText {
    const secrets = new Set<string>();
    const filtered = redactNested(text, redactor, strict, secrets);
    const changed = filtered !== text;
    const placeholders = changed ? (filtered.match(PLACEHOLDERS) ?? []).join("") : "";
    const mayHoldKey = text.includes(KEY_PREFIX);
    const result = {
      original: text,
      mayHoldKey,
      text: changed ? filtered : "",
      changed,
      secrets: [...secrets],
      placeholders,
      redactor,
      strict,
    };
    this.#keep(text, result);
    return result;
  }

  #keep(text: string, result: Cached): void {
    const size = text.length + result.text.length + ENTRY_CHARACTERS;
    if (size > GENERATION_CHARACTERS) return;
    if (this.#characters + size > GENERATION_CHARACTERS) {
      [this.#old, this.#young] = [this.#young, new Map()];
      this.#characters = 0;
    }
    this.#young.set(keyIn(this.#young, result.original), result);
    this.#characters += size;
  }
}

/**
 * Hashing a long text costs far more than comparing it, so its key is its length and its end. Only a text whose key
 * another has taken is its own key.
 */
function keyIn(generation: ReadonlyMap<string, Cached>, text: string): string {
  if (text.length <= KEY_CHARACTERS) return text;
  const key = `${text.length} ${text.slice(-KEY_CHARACTERS)}`;
  return (generation.get(key)?.original ?? text) === text ? key : text;
}

/**
 * Redacts a text, and the strings of any JSON in it, whose escapes could hide a secret. A file's text is redacted as it
 * stands first, so that its placeholders can be restored from that file. Strict JSON has its strings done first, so
 * that no span cuts an escape in two.
 */
function redactNested(text: string, redactor: Redactor, strict: boolean, secrets: Set<string>): string {
  const flat = (whole: string): string => {
    const redacted = redact(whole, redactor);
    for (const family of redacted.families) secrets.add(family);
    return redacted.text;
  };
  const inLiterals = (json: string): string => {
    if (!STARTS_AS_JSON.test(json) || (!strict && !json.includes("\\"))) return json;
    let result = "";
    let from = 0;
    for (let at = json.indexOf('"'); at >= 0; at = json.indexOf('"', at)) {
      const literal = json.slice(at, literalEnd(json, at));
      const inner = strict || literal.includes("\\") ? parseJson(literal) : undefined;
      const redacted = typeof inner === "string" ? redactNested(inner, redactor, false, secrets) : inner;
      if (redacted !== inner) {
        result += json.slice(from, at) + JSON.stringify(redacted);
        from = at + literal.length;
      }
      at += literal.length;
    }
    return result + json.slice(from);
  };
  return strict ? flat(inLiterals(text)) : inLiterals(flat(text));
}
