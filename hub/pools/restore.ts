import { existsSync, readFileSync } from "node:fs";
import { rename, writeFile } from "node:fs/promises";
import pLimit from "p-limit";

import { type Change, change } from "../change.ts";
import type { Hub } from "../hub.ts";
import { grantSecs } from "../installs/seat.ts";
import type { Published } from "../policies/cache.ts";
import { sumOf } from "../store/queries.ts";

/** Records that the database is older than what the hub has told installs, and has them all report. */
export async function noteRestore({ db, now, record, wake }: Change, reason: string): Promise<void> {
  await db
    .updateTable("head")
    .set((head) => ({ restored_at: now, status: "live", policy_changes: head("policy_changes", "+", 1) }))
    .execute();
  record({ kind: "hub_database", action: "restored", reason });
  wake("fleet");
}

/** Counts a team's installs that may hold money which a restored database knows nothing of. */
export async function unreportedSinceRestore(
  { db, now }: Pick<Change, "db" | "now">,
  policy: Published,
  restoredAt: number | null,
  team: string,
  reporting: string = "",
): Promise<number> {
  // Every grant that the database has forgotten ends within one life of the restore.
  if (restoredAt === null || now >= restoredAt + grantSecs(policy) * 1000) return 0;
  const { installs } = await db
    .selectFrom("installs")
    .leftJoin("people", "people.id", "person_id")
    .select(({ fn }) => fn.countAll<number>().as("installs"))
    .where("team", "=", team)
    .where("last_seen", "<", restoredAt)
    .where("installs.revoked_at", "is", null)
    .where("people.revoked_at", "is", null)
    .where("installs.id", "<>", reporting)
    .executeTakeFirstOrThrow();
  return installs;
}

/** This class keeps the count of loans in a file too. A database that counts fewer has been restored. */
export class LoanCount {
  readonly #path: string;
  readonly #hub: Pick<Hub, "db" | "keys" | "clock">;
  readonly #mutex = pLimit(1);
  #kept: number;
  #next: Promise<void> | undefined;

  constructor(path: string, hub: Pick<Hub, "db" | "keys" | "clock">) {
    this.#path = path;
    this.#hub = hub;
    this.#kept = existsSync(path) ? Number(readFileSync(path, "utf8")) : 0;
  }

  /** Compares the two counts. Calls that overlap share one check. */
  check(): Promise<void> {
    this.#next ??= this.#mutex(async () => {
      this.#next = undefined;
      const { loans } = await this.#hub.db
        .selectFrom("pools")
        .select(sumOf("loans").as("loans"))
        .executeTakeFirstOrThrow();
      if (loans === this.#kept) return;
      if (loans < this.#kept)
        await change(this.#hub, (change) => noteRestore(change, "The database lacks loans that this hub made."));
      // Several processes may share the folder, so each writes under a name of its own first.
      await writeFile(`${this.#path}.${process.pid}`, `${loans}\n`, { flush: true });
      await rename(`${this.#path}.${process.pid}`, this.#path);
      this.#kept = loans;
    });
    return this.#next;
  }
}
