import { lstatSync, readdirSync, renameSync } from "node:fs";
import { basename, dirname } from "node:path";
import type { ResetResult } from "../../protocol/methods/trail.ts";
import { checkpointPath, isCheckpointOf } from "../../protocol/trail/checkpoint.ts";
import { verifierKey } from "../../protocol/trail/key.ts";
import { EMPTY_HEAD, formatLine } from "../../protocol/trail/line.ts";
import { writeDurably } from "../../system/files/durable.ts";
import { Chain, type ChainState, generationOf, originName } from "./chain.ts";
import { checkpointBeside, readGenesisKey } from "./evidence.ts";
import type { Install } from "./install.ts";
import { genesis } from "./opening.ts";

export interface ResetOptions {
  readonly path: string;
  readonly install: Install;
  readonly state: ChainState | undefined;
  readonly reason: string;
  readonly time: Date;
}

/**
 * Moves a damaged trail and its checkpoint aside, and begins the next. After a crash in between, it can be run again.
 */
export async function setAside({
  path,
  install,
  state,
  reason,
  time,
}: ResetOptions): Promise<Extract<ResetResult, { reset: true }>> {
  const begun = await readGenesisKey(path).catch(() => undefined);
  const checkpoint = await Promise.resolve(path)
    .then(checkpointBeside)
    .catch(() => undefined);
  const earlier = readdirSync(dirname(path)).map((name) => Number(/\.damaged-(\d{1,12})\./.exec(name)?.[1] ?? 0));
  const last = Math.max(1, ...[state?.key, begun?.name, checkpoint?.origin].map(generationOf), ...earlier);

  // This finds what was last signed, by the checkpoint or by the store, whichever knows of more.
  const known = Chain.from(state) ?? new Chain(begun ?? verifierKey(originName(install.id, last), install.privateKey));
  const signed =
    checkpoint && isCheckpointOf(checkpoint, known.key) && checkpoint.size >= known.head.seq ? checkpoint : undefined;
  const previous = {
    key: known.key.text,
    size: signed?.size ?? known.head.seq,
    root: (signed?.root ?? known.tree.root()).toString("base64"),
  };

  const aside = path.replace(/\.jsonl$/, `.damaged-${last}.${time.getTime()}.jsonl`);
  const moves = [
    [path, aside],
    [checkpointPath(path), checkpointPath(aside)],
  ] as const;
  const moved = moves.filter(([from]) => lstatSync(from, { throwIfNoEntry: false }));
  for (const [from, to] of moved) renameSync(from, to);

  const key = verifierKey(originName(install.id, last + 1), install.privateKey);
  const first = genesis(key, { event: "reset", reason, previous, setAside: moved.map(([, to]) => basename(to)) });
  writeDurably(path, `${formatLine(EMPTY_HEAD, time, first).line}\n`);
  return { reset: true, key: key.text, previous, setAside: moved.map(([, to]) => to) };
}
