import pLimit from "p-limit";
import type { Provider } from "../../protocol/config/provider.ts";
import { CODE, RpcError } from "../../protocol/rpc/errors.ts";
import type { FieldsOf, NewEntry } from "../../protocol/trail/entries.ts";
import { causeOf } from "../../system/errors.ts";
import type { Log } from "../../system/log.ts";
import { pacer } from "../../system/pace.ts";
import type { PolicySnapshot, StoredSession } from "../conversation/session.ts";
import { RetentionSchedule } from "../policy/retention.ts";
import { StoredValue } from "../store/stored-value.ts";
import type { Outbox } from "../trail/outbox.ts";
import type { InterruptedTurns } from "./interrupted.ts";
import type { RecordDependencies } from "./record.ts";
import type { Sessions } from "./registry.ts";
import { turnRunning } from "./task-slot.ts";
import { abandonedEntry } from "./turn-entry.ts";

export interface EraserDependencies extends RecordDependencies {
  readonly sessions: Sessions;
  readonly interrupted: InterruptedTurns;
  readonly outbox: Outbox;
  readonly provider: Provider;
  readonly policySnapshot: (root: string | undefined) => PolicySnapshot;
  readonly log: Log;
}

/** The eraser deletes sessions, clears their text out of the database's files, and only then seals that it did. */
export class Eraser {
  readonly #deps: EraserDependencies;
  /** These are the entries of sessions whose rows are gone, while their text may still be in the files. */
  readonly #unscrubbed: StoredValue<NewEntry<"erased">[]>;
  readonly #mutex = pLimit(1);
  readonly #schedule: RetentionSchedule;

  constructor(deps: EraserDependencies) {
    this.#deps = deps;
    this.#schedule = new RetentionSchedule(deps.clock);
    this.#unscrubbed = new StoredValue(deps.store, "sessions.unscrubbed");
  }

  /** Erases a session, and says whether there was one. An idle client that holds it loses it. */
  delete(id: string): Promise<boolean> {
    const { sessions, sessionRows, interrupted } = this.#deps;
    return this.#mutex(async () => {
      await interrupted.reconcile();
      await sessions.takeAway(id);
      const stored = sessionRows.find(id);
      if (stored && !(await this.#remove(stored, "user"))) throw turnRunning();
      if (!this.#unscrubbed.get()?.some(({ session }) => session === id)) return false;
      await this.#scrub().catch((error: unknown) => {
        throw new RpcError(
          CODE.internal,
          `The session is deleted, but its text is still in the database's files: ${causeOf(error)}. Garrison keeps trying.`,
        );
      });
      return true;
    });
  }

  /** Erases what the policy no longer keeps, once a day and while no turn runs. It never rejects. */
  async applyRetention(): Promise<void> {
    const { policySnapshot, sessions, log } = this.#deps;
    const days = policySnapshot(undefined).policy?.parsed.retention.session_days;
    if (!this.#schedule.isDue(days) || sessions.anyTurnUnstored()) return;
    const before = this.#schedule.begin(days);
    try {
      await this.#mutex(async () => {
        if (before !== undefined) await this.#expire(before);
        await this.#scrub();
      });
    } catch (error) {
      this.#schedule.retrySoon();
      log.warn({ cause: causeOf(error) }, "erasing failed, and will be tried again");
    }
  }

  async close(): Promise<void> {
    await this.#mutex(() => {});
  }

  async #expire(before: number): Promise<void> {
    const { sessionRows, sessions, interrupted } = this.#deps;
    const pace = pacer(undefined);
    await interrupted.reconcile();
    for (const stored of sessionRows.unusedSince(before)) {
      if (!sessions.isOpen(stored.id)) await this.#remove(stored, "retention", before);
      await pace();
    }
    sessionRows.forgetConversations(new Date(before).toISOString().slice(0, 10));
  }

  /** Deletes a session's rows, with an entry for a turn that was interrupted. It returns false if it is in use again. */
  async #remove(
    stored: StoredSession,
    by: FieldsOf<"erased">["by"],
    before = Number.POSITIVE_INFINITY,
  ): Promise<boolean> {
    const { store, sessions, sessionRows, turnRows, outbox, provider, policySnapshot } = this.#deps;
    const { id, root } = stored;
    const open = turnRows.open(id);
    const ending =
      open && (await abandonedEntry({ ...stored, policySnapshot: () => policySnapshot(root) }, provider, open));
    return store.withRetry(() => {
      const used = (sessionRows.find(id)?.updatedAt ?? 0) >= before;
      if (used || sessions.isOpen(id) || turnRows.open(id)?.id !== open?.id) return false;
      if (ending) outbox.add(ending);
      const { turns, hadText } = sessionRows.remove(id);
      // An editor opens many sessions in which nothing is ever said.
      if (hadText || by === "user")
        this.#unscrubbed.set([
          ...(this.#unscrubbed.get() ?? []),
          { kind: "erased", what: "session", by, session: id, turns },
        ]);
      return true;
    });
  }

  async #scrub(): Promise<void> {
    const { store, outbox } = this.#deps;
    const entries = this.#unscrubbed.get() ?? [];
    if (entries.length === 0) return;
    try {
      // This finds out about another reader before the costly part.
      store.emptyLog();
      store.vacuum();
      store.emptyLog();
      await store.withRetry(() => {
        for (const entry of entries) outbox.add(entry);
        this.#unscrubbed.set([]);
      });
    } catch (error) {
      this.#schedule.retrySoon();
      throw error;
    } finally {
      await outbox.flush();
    }
  }
}
