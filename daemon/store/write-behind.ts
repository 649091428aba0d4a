import { open } from "node:fs/promises";

/** SQLite checkpoints after 1,000 pages, and a commit is one to three. */
const COMMITS_PER_SYNC = 200;

/**
 * A checkpoint stalls the daemon until the whole write-ahead log is on disk. Syncing the log in the background as it
 * grows leaves little of that wait. SQLite holds no lock on this file, so opening and closing it releases none.
 */
export class WriteBehind {
  readonly #log: string;
  #commits = 0;
  #syncing = false;

  constructor(database: string) {
    this.#log = `${database}-wal`;
  }

  committed(): void {
    if (++this.#commits >= COMMITS_PER_SYNC && !this.#syncing) void this.#syncQuietly();
  }

  /** Resolves once all that was committed would survive a power cut. */
  async sync(): Promise<void> {
    const file = await open(this.#log, "r+");
    await file.datasync().finally(() => file.close());
  }

  async #syncQuietly(): Promise<void> {
    this.#commits = 0;
    this.#syncing = true;
    // The checkpoint's own sync meets the same failure, and reports it.
    await this.sync().catch(() => {});
    this.#syncing = false;
  }
}
