import { sql } from "kysely";
import type { Actor } from "../../protocol/hub/log.ts";
import { keyToText } from "../../protocol/hub/signed.ts";
import { openBundle } from "../../protocol/policy/bundle.ts";
import { checkPolicy } from "../../protocol/policy/checked.ts";
import { parsePolicy } from "../../protocol/policy/parse.ts";
import type { Policy } from "../../protocol/policy/schema.ts";
import { attempt } from "../../system/errors.ts";
import { UsageError } from "../../system/exit.ts";
import { type Change, change } from "../change.ts";
import { HubFailure } from "../failure.ts";
import type { Hub } from "../hub.ts";
import { readHead } from "../store/queries.ts";
import type { PolicyRow } from "../store/tables.ts";
import { noPolicy, type PolicySummary, SUMMARY_COLUMNS } from "./cache.ts";

export interface CheckedBundle {
  readonly policy: Policy;
  readonly row: Pick<PolicyRow, "version" | "name" | "checksum" | "expires_at" | "bundle">;
  readonly warnings: readonly string[];
}

/** Checks that a root signed a bundle, that its examples pass, and that installs which held it could use this hub. */
export function checkBundle({ config, keys, clock }: Hub, bundle: string): CheckedBundle {
  try {
    const source = openBundle(Buffer.from(bundle), config.roots);
    const { name, version, checksum, warnings } = checkPolicy(source, "the policy");
    const policy = parsePolicy(source, "the policy");
    const { hub, expires = 0 } = policy;
    const own = keys.texts().keys;
    if (hub?.url !== config.url || !hub.keys.some((key) => own.includes(key)))
      throw new UsageError(
        `The policy does not delegate to this hub. Give it [hub] with url = "${config.url}" and keys = ["${own[0]}"], and sign it again.`,
      );
    if (config.roots.some((root) => hub.keys.includes(keyToText(root))))
      throw new UsageError("The policy lists a root key under [hub] keys. Remove it: a root key must stay offline.");
    if (expires <= clock()) throw new UsageError("The policy has expired. Give it a later expires, and sign it again.");
    if (bundle.includes("\0") || name.includes("\0"))
      throw new UsageError("The bundle holds a NUL character. Sign the policy again.");
    return { policy, row: { version, name, checksum, expires_at: expires, bundle }, warnings };
  } catch (error) {
    throw error instanceof UsageError ? new HubFailure("invalid", error.message) : error;
  }
}

/** Takes the lock on the head, tells every process that the policies have changed, and returns the newest. */
async function beginChange({ db, wake }: Change): Promise<PolicySummary | undefined> {
  await db.updateTable("head").set({ policy_changes: sql`policy_changes + 1` }).execute();
  wake("fleet");
  return db.selectFrom("policies").select(SUMMARY_COLUMNS).orderBy("version", "desc").limit(1).executeTakeFirst();
}

/** Says why a bundle cannot follow the newest one, if it cannot. */
export function successionProblem(row: CheckedBundle["row"], newest: PolicySummary | undefined): string | undefined {
  if (!newest) return undefined;
  if (row.name !== newest.name)
    return `The policy is named "${row.name}", and installs take only "${newest.name}". Keep the name.`;
  if (row.checksum === newest.checksum)
    return `Version ${row.version} is published already. Use \`garrison hub rollout\` to widen it.`;
  if (row.version > newest.version) return undefined;
  return `Version ${newest.version} is published, and this is ${row.version}. To go back, sign the old text as version ${newest.version + 1}.`;
}

/** A rollout cannot be undone, so a page that was left open must not act on a version that it never showed. */
function checkSeen(newest: PolicySummary | undefined, seen: number | undefined): void {
  if (seen === undefined || !newest || newest.version === seen) return;
  throw new HubFailure(
    "conflict",
    `The newest version is now ${newest.version}, and not ${seen}. Nothing was changed. Load the page again.`,
  );
}

export function publish(
  hub: Hub,
  actor: Actor,
  { row }: CheckedBundle,
  percent: number,
  seen?: number,
): Promise<PolicySummary> {
  return change(hub, async (change) => {
    const newest = await beginChange(change);
    checkSeen(newest, seen);
    const problem = successionProblem(row, newest);
    if (problem) throw new HubFailure("conflict", problem);
    if (!newest && percent < 100)
      throw new HubFailure("conflict", "The first policy must go to every install, or the rest would have none.");
    const stored = { ...row, percent, halted_at: null, published_at: change.now, published_by: actor.by ?? null };
    await change.db.insertInto("policies").values(stored).execute();
    change.record({
      kind: "hub_policy",
      ...actor,
      action: "published",
      version: row.version,
      checksum: row.checksum,
      percent,
    });
    return stored;
  });
}

/** Widens or resumes the newest policy's rollout, or with no percentage halts it. */
export function rollOut(hub: Hub, actor: Actor, percent: number | undefined, seen?: number): Promise<PolicySummary> {
  return change(hub, async (change) => {
    const newest = await beginChange(change);
    if (!newest) throw noPolicy();
    checkSeen(newest, seen);
    const { version, checksum } = newest;
    if (percent !== undefined && percent < newest.percent) {
      const fix = `Halt it, or publish the old text as version ${version + 1}.`;
      throw new HubFailure(
        "conflict",
        `Version ${version} has gone to ${newest.percent}%, and an install never goes back. ${fix}`,
      );
    }
    const next = percent === undefined ? { halted_at: change.now } : { percent, halted_at: null };
    await change.db.updateTable("policies").set(next).where("version", "=", version).execute();
    const action = percent === undefined ? "halted" : "widened";
    change.record({ kind: "hub_policy", ...actor, action, version, checksum, percent: percent ?? newest.percent });
    return { ...newest, ...next };
  });
}

/** Takes back from an install a policy that this hub published before it was restored. One in mid-rollout is halted. */
export async function recoverPolicy(
  hub: Hub,
  bundle: string,
  known: { checksum: string; percent: number },
): Promise<void> {
  const { checksum, percent } = known;
  // A bundle that could not be published now, as one that has expired, must not stop the install's sync.
  const row = attempt(() => checkBundle(hub, bundle).row);
  if (row?.checksum !== checksum) return;
  // A change would wake the whole fleet, so none begins for a policy that is back already.
  if (successionProblem(row, (await hub.policies.list(await readHead(hub.db)))[0])) return;
  await change(hub, async (change) => {
    if (successionProblem(row, await beginChange(change))) return;
    const stored = {
      ...row,
      percent,
      halted_at: percent < 100 ? change.now : null,
      published_at: change.now,
      published_by: null,
    };
    await change.db.insertInto("policies").values(stored).execute();
    change.record({ kind: "hub_policy", action: "recovered", version: row.version, checksum, percent });
  });
}
