import { cosign } from "../../protocol/trail/cosignature.ts";
import type { Entry } from "../../protocol/trail/entries.ts";
import type { Change } from "../change.ts";
import type { HubKeys } from "../folder/keys.ts";
import { raiseFlag } from "../installs/flags.ts";
import type { Flag, InstallRow, TrailRow } from "../store/tables.ts";
import type { Batch, Line } from "./batch.ts";
import { addToRollups, entryRow } from "./rollups.ts";
import { emptyTrail, extended, storeTrail, treeOf } from "./stored-trail.ts";

export interface Delivery {
  readonly install: InstallRow;
  readonly latest: TrailRow | undefined;
  readonly batch: Batch;
  /** A request that was answered before may arrive late, with a checkpoint that the install has since passed. */
  readonly repeated: boolean;
}

export interface Ingested {
  readonly trail: TrailRow | undefined;
  readonly cosigned?: string | undefined;
  readonly problem?: string;
}

/**
 * Holds a batch against the hub's copy of the trail, and stores what extends it. It changes the flag and the policy's
 * version in `install`. The cosignature must not leave the hub before the change has committed.
 */
export async function ingest(change: Change, keys: HubKeys, delivery: Delivery): Promise<Ingested> {
  const { install, latest, batch, repeated } = delivery;
  const { checkpoint } = batch;
  const refuse = (flag: Flag, reason: string, ...more: string[]): Ingested => {
    if (flag === "rolled_back" && repeated) return { trail: latest };
    raiseFlag(change, install, { flag, reason, proof: [latest?.checkpoint ?? [], batch.signed, ...more].flat() });
    return { trail: latest, problem: reason };
  };

  let trail = latest?.verifier_key === batch.key.text ? latest : undefined;
  if (!trail && latest && (await isEarlierTrail(change, delivery)))
    return refuse("rolled_back", "It went back to a trail that it had replaced.");
  if (trail && install.flag === "forked") return { trail, problem: "The hub has marked this install as forked." };
  if (trail && checkpoint.size < trail.size)
    return refuse("rolled_back", `It signed ${checkpoint.size} entries, and the hub already has ${trail.size}.`);
  trail ??= emptyTrail(install.id, (latest?.number ?? 0) + 1, batch.key.text);

  const { size } = trail;
  const lines = batch.lines.filter(({ seq }) => seq > size);
  const [first] = lines;
  // The install knows of more than the hub has, as after a restore. The grant tells it where to go on.
  if (first ? first.seq !== size + 1 : size === 0) return { trail: latest };
  const longer = extended(
    trail,
    lines.map(({ hash }) => hash),
  );
  const whole = longer.size === checkpoint.size;
  if ((first && first.prev !== trail.last_hash) || (whole && !treeOf(longer).root().equals(checkpoint.root)))
    return refuse(
      "forked",
      `It signed a history that differs from the ${size} entries that the hub has.`,
      ...(first ? [first.text] : []),
    );
  if (first && size === 0 && latest) await followReset(change, delivery, latest, first.entry);

  if (whole && longer.signed < longer.size && install.flag !== "forked") {
    const cosignatures = keys.witness.map((key) =>
      cosign(checkpoint.note.text, change.now, key.verifier, key.privateKey),
    );
    longer.checkpoint = batch.signed + cosignatures.join("");
    longer.signed = longer.size;
  }
  if (first || longer.signed !== trail.signed) await store(change, install, longer, lines);
  return { trail: longer, cosigned: whole ? (longer.checkpoint ?? undefined) : undefined };
}

async function isEarlierTrail({ db }: Change, { install, batch }: Delivery): Promise<boolean> {
  const same = db.selectFrom("trails").select("number").where("install_id", "=", install.id);
  return (await same.where("verifier_key", "=", batch.key.text).executeTakeFirst()) !== undefined;
}

/** An honest reset names the trail that it replaces, with at least the entries that the hub has of it. */
async function followReset(change: Change, { install, batch }: Delivery, old: TrailRow, genesis: Entry): Promise<void> {
  const { key, size, root } = (genesis.previous ?? {}) as Entry;
  const proof = [old.checkpoint ?? [], batch.signed].flat();
  change.record({ kind: "hub_install", action: "trail_reset", install: install.id });
  if (typeof size !== "number" || !Number.isSafeInteger(size)) {
    const reason = "It began a new trail that does not say what it replaces.";
    return raiseFlag(change, install, { flag: "rolled_back", reason, proof });
  }
  // After two resets with no sync between, the genesis names a trail that the hub never saw.
  const unsent = key === old.verifier_key ? size - old.size : Math.max(1, size);
  if (unsent < 0) {
    const reason = `It reset its trail at ${size} entries, and the hub already has ${old.size}.`;
    raiseFlag(change, install, { flag: "rolled_back", reason, proof });
  } else if (unsent === 0 && root !== treeOf(old).root().toString("base64")) {
    const reason = `It reset a trail whose ${size} entries differ from those that the hub has.`;
    raiseFlag(change, install, { flag: "forked", reason, proof });
  } else if (unsent > 0) {
    await storeTrail(change.db, { ...old, missing: unsent }, []);
  }
}

async function store(change: Change, install: InstallRow, trail: TrailRow, lines: readonly Line[]): Promise<void> {
  const rows = lines.map((line) => ({ row: entryRow(trail, line, change.now), entry: line.entry }));
  await storeTrail(
    change.db,
    trail,
    rows.map(({ row }) => row),
  );
  await addToRollups(change.db, rows);
  for (const { entry } of lines) {
    if (entry.kind !== "policy" || entry.action === "rejected") continue;
    const governed = entry.action === "installed" && entry.signed === true && Number.isSafeInteger(entry.version);
    install.policy_version = governed ? Math.max(0, Number(entry.version)) : null;
  }
}
