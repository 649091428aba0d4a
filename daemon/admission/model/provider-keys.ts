import type { SecretSpan } from "../../../protocol/secrets/scan.ts";
import { mergeSpans } from "../../../protocol/secrets/scan.ts";
import { looksLikeSecret } from "../../../protocol/secrets/values.ts";

/** Reading a key may cost a look at its file, and one request can hold thousands of texts. */
const KEPT_MS = 1000;

/** This class finds the providers' own keys in a text. The daemon knows them, so they need no name or shape. */
export class ProviderKeys {
  readonly #sources: (() => string | undefined)[] = [];
  #keys: readonly string[] = [];
  #until = 0;

  add(source: () => string | undefined): void {
    this.#sources.push(source);
    this.#until = 0;
  }

  /** Returns `spans`, which are the secrets in `text`, together with the keys in it. */
  addTo(spans: SecretSpan[], text: string): SecretSpan[] {
    const found: SecretSpan[] = [];
    for (const key of this.#current())
      for (let start = text.indexOf(key); start >= 0; start = text.indexOf(key, start + key.length))
        found.push({ family: "provider-key", start, end: start + key.length });
    return found.length === 0 ? spans : mergeSpans([...spans, ...found]);
  }

  #current(): readonly string[] {
    const now = performance.now();
    if (now < this.#until) return this.#keys;
    // A local server takes any key, such as `not-needed`, and that must not be taken out of code.
    this.#keys = this.#sources.flatMap((source) => source() ?? []).filter(looksLikeSecret);
    this.#until = now + KEPT_MS;
    return this.#keys;
  }
}
