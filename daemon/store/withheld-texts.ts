import type { Store } from "./database.ts";

export const MAX_WITHHELD_TEXTS = 100_000;

export interface WithheldText {
  readonly digest: string;
  readonly length: number;
  readonly copies: string;
}

/** These rows hold the newest texts from which copies were withheld. Every method throws `StoreUnavailable`. */
export class WithheldTextRows {
  readonly #store: Store;

  constructor(store: Store) {
    this.#store = store;
  }

  lengths(): number[] {
    return this.#store.all<{ length: number }>("SELECT DISTINCT length FROM withheld_texts").map((row) => row.length);
  }

  find(digest: string): WithheldText | undefined {
    return this.#store.get("SELECT digest, length, copies FROM withheld_texts WHERE digest = ?", digest);
  }

  add(texts: Iterable<WithheldText>): void {
    const sql = "INSERT OR REPLACE INTO withheld_texts (digest, length, copies) VALUES (:digest, :length, :copies)";
    this.#store.atomically(() => {
      for (const text of texts) this.#store.run(sql, text);
      this.#store.run(
        "DELETE FROM withheld_texts WHERE id <= (SELECT max(id) FROM withheld_texts) - ?",
        MAX_WITHHELD_TEXTS,
      );
    });
  }
}
