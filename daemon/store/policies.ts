import type { Store } from "./database.ts";

export interface PolicyRow {
  readonly id: number;
  readonly source: Buffer;
  readonly checksum: string;
  readonly sealed: 0 | 1;
}

export class PolicyRows {
  readonly #store: Store;

  constructor(store: Store) {
    this.#store = store;
  }

  newest(): PolicyRow | undefined {
    return this.#store.get("SELECT id, source, checksum, sealed FROM policies ORDER BY id DESC LIMIT 1");
  }

  add(source: Buffer, checksum: string, now: number): Promise<number> {
    const sql = "INSERT INTO policies (source, checksum, installed_at) VALUES (?, ?, ?)";
    return this.#store.patiently(() => Number(this.#store.run(sql, source, checksum, now).lastInsertRowid));
  }

  /** The change is in the trail, so the rows before it are no longer needed. */
  confirm(id: number): void {
    this.#store.atomically(() => {
      this.#store.run("UPDATE policies SET sealed = 1 WHERE id = ?", id);
      this.#store.run("DELETE FROM policies WHERE id < ?", id);
    });
  }

  async withdraw(id: number): Promise<void> {
    await this.#store.patiently(() => this.#store.run("DELETE FROM policies WHERE id = ?", id));
  }
}
