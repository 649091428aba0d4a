import { HUB_LOG } from "../../protocol/hub/api/installs.ts";
import type { HubEntry } from "../../protocol/hub/log.ts";
import { signCheckpoint } from "../../protocol/trail/checkpoint.ts";
import { type EntryFields, FORMAT, formatLine } from "../../protocol/trail/line.ts";
import { VERSION } from "../../system/version.ts";
import { HubFailure } from "../failure.ts";
import type { HubKeys } from "../folder/keys.ts";
import type { Database, EntryRow, TrailRow } from "../store/tables.ts";
import { emptyTrail, extended, headOf, latestTrail, storeTrail, treeOf } from "./stored-trail.ts";

export const OTHER_KEYS =
  "This database's log was signed by a key that the hub's folder lacks. Give every hub process the same keys, and restart it.";

/** Says whether these keys belong to the database, by its log. */
export function ownsLog(keys: HubKeys, latest: TrailRow | undefined): boolean {
  return !latest || keys.log.some(({ verifier }) => verifier.text === latest.verifier_key);
}

/** Appends to the hub's log and signs it. The caller holds the lock on the head row. A new key begins a new trail. */
export async function appendToLog(
  db: Database,
  keys: HubKeys,
  entries: readonly HubEntry[],
  time: number,
): Promise<void> {
  const [{ verifier, privateKey }] = keys.log;
  const latest = await latestTrail(db, HUB_LOG);
  if (!ownsLog(keys, latest)) throw new HubFailure("unavailable", OTHER_KEYS);
  const trail =
    latest?.verifier_key === verifier.text ? latest : emptyTrail(HUB_LOG, (latest?.number ?? 0) + 1, verifier.text);
  const all: readonly EntryFields[] = trail.size > 0 ? entries : [genesis(verifier.text, latest), ...entries];

  let head = headOf(trail);
  const hashes: string[] = [];
  const rows = all.map((fields): EntryRow => {
    const next = formatLine(head, new Date(time), fields);
    head = next.head;
    hashes.push(head.hash);
    const place = { install_id: HUB_LOG, trail: trail.number, seq: head.seq };
    return { ...place, time, kind: fields.kind, team: "", outcome: null, rule: null, line: next.line };
  });
  const longer = extended(trail, hashes);
  const checkpoint = signCheckpoint(longer.size, treeOf(longer).root(), verifier, privateKey);
  await storeTrail(db, { ...longer, checkpoint, signed: longer.size }, rows);
}

function genesis(key: string, before: TrailRow | undefined): EntryFields {
  const previous = before && {
    key: before.verifier_key,
    size: before.size,
    root: treeOf(before).root().toString("base64"),
  };
  return { kind: "genesis", format: FORMAT, key, version: VERSION, previous };
}
