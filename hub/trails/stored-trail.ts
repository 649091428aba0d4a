import { EMPTY_HEAD, type Head } from "../../protocol/trail/line.ts";
import { MerkleTree } from "../../protocol/trail/merkle.ts";
import type { Database, EntryRow, TrailRow } from "../store/tables.ts";

export function latestTrail(db: Database, owner: string): Promise<TrailRow | undefined> {
  return db
    .selectFrom("trails")
    .selectAll()
    .where("install_id", "=", owner)
    .orderBy("number", "desc")
    .limit(1)
    .executeTakeFirst();
}

export function emptyTrail(owner: string, number: number, key: string): TrailRow {
  const empty = { size: 0, last_hash: EMPTY_HEAD.hash, edge: "", checkpoint: null, signed: 0, missing: 0 };
  return { install_id: owner, number, verifier_key: key, ...empty };
}

export function originOf({ verifier_key }: TrailRow): string {
  return verifier_key.slice(0, verifier_key.indexOf("+"));
}

export function headOf({ size, last_hash }: TrailRow): Head {
  return { seq: size, hash: last_hash };
}

export function treeOf({ size, edge }: TrailRow): MerkleTree {
  return new MerkleTree(size, edge === "" ? [] : edge.split(" ").map((each) => Buffer.from(each, "base64")));
}

/** Returns the trail as it is after lines with these hashes. */
export function extended(trail: TrailRow, hashes: readonly string[]): TrailRow {
  const tree = treeOf(trail);
  for (const leaf of hashes) tree.add(Buffer.from(leaf, "hex"));
  const edge = tree.edge.map((each) => each.toString("base64")).join(" ");
  return { ...trail, size: tree.size, last_hash: hashes.at(-1) ?? trail.last_hash, edge };
}

export async function storeTrail(db: Database, trail: TrailRow, entries: readonly EntryRow[]): Promise<void> {
  if (entries.length > 0) await db.insertInto("entries").values(entries).execute();
  await db
    .insertInto("trails")
    .values(trail)
    .onConflict((conflict) => conflict.columns(["install_id", "number"]).doUpdateSet(trail))
    .execute();
}
