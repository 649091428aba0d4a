import { EXIT, UsageError } from "../../../system/exit.ts";
import { checkpointPath } from "../checkpoint.ts";
import { cosignedAt } from "../cosignature.ts";
import { parseEntry } from "../parse.ts";
import { Agreement } from "./agreement.ts";
import { awaitCheckpoint, type CheckpointFile, type FoundCheckpoint, findCheckpoint } from "./checkpoint-file.ts";
import { conclusionsOf, describeChain, describeOutcome, describeUnwitnessed, span } from "./conclusions.ts";
import { FilterTally } from "./filter-tally.ts";
import { PolicyAudit } from "./policy-audit.ts";
import { TrailReader } from "./reader.ts";
import type { Verification, VerifyOptions } from "./verification.ts";
import { Walk, type WalkOptions } from "./walk.ts";

export type { Verification, VerifyOptions };

/** This is the result of comparing the trail with its checkpoints. */
interface Comparison {
  readonly key?: string;
  readonly checkpoint?: CheckpointFile;
  readonly disagreement?: string;
}

/** Checks a trail against its own chain, its checkpoint and the options, in constant memory. It may be live. */
export async function verifyTrail(path: string, options: VerifyOptions = {}): Promise<Verification> {
  const reader = await TrailReader.open(path);
  try {
    // The checkpoint is read before the trail's length is taken: only what is on disk gets signed, so a live trail is
    // never the shorter.
    const found = options.checkpoint ?? findCheckpoint(checkpointPath(path));
    const tally = new FilterTally(
      options.failOn ?? [],
      options.require ?? [],
      options.since?.size ?? 0,
      options.period,
    );
    const audit = options.policy && new PolicyAudit(options.policy, options.period, options.since?.size ?? 0);
    const walk = new Walk(path, reader, withTally(withAudit(options, audit), tally));
    for (const checkpoint of [found, ...earlierOf(options)]) {
      if (typeof checkpoint !== "string") walk.chain.keepRootAt(checkpoint.size);
    }
    await walk.advance();
    if (!walk.fault && !walk.genesis) throw new UsageError(`${path} is empty, so it proves nothing. Check the path.`);
    const comparison = await compare(walk, found, checkpointPath(path), reader.isFile, options);
    return conclude(walk, comparison, { tally, audit }, options);
  } finally {
    await reader.close();
  }
}

function earlierOf(options: VerifyOptions): CheckpointFile[] {
  return [options.extends, options.since].filter((checkpoint) => checkpoint !== undefined);
}

function withAudit(options: VerifyOptions, audit: PolicyAudit | undefined): VerifyOptions {
  if (!audit) return options;
  return {
    ...options,
    onLine: (line, seq) => {
      audit.add(JSON.parse(line.toString()), seq);
      options.onLine?.(line, seq);
    },
  };
}

function withTally(options: VerifyOptions, tally: FilterTally): WalkOptions {
  if (!options.failOn?.length && !options.require?.length) return options;
  return {
    ...options,
    onLine: (line, seq) => {
      tally.add(line, seq);
      options.onLine?.(line, seq);
    },
    // A name that only appears past a break is no typing error, and must not hide the break.
    onUnverified: (line) => {
      const entry = parseEntry(line);
      if (typeof entry !== "string") tally.names.see(entry);
      return !tally.names.settled;
    },
  };
}

async function compare(
  walk: Walk,
  found: FoundCheckpoint,
  path: string,
  mayBeLive: boolean,
  options: VerifyOptions,
): Promise<Comparison> {
  const { chain, genesis } = walk;
  if (walk.fault || !genesis) return {};
  const agreement = new Agreement(chain, genesis);
  const checkpoint = typeof found === "string" ? undefined : found;
  const compared = { key: agreement.key?.text, checkpoint };
  const disagreement = [
    options.key && agreement.withKey(options.key),
    found === "damaged" ? `${path} is damaged: it is not a signed checkpoint.` : undefined,
    ...[checkpoint, ...earlierOf(options)].map((one) => one && agreement.withCheckpoint(one)),
  ].find((sentence) => sentence !== undefined);
  if (disagreement || !(options.key || options.witness || options.covered) || checkpoint?.size === chain.size) {
    return { ...compared, disagreement };
  }

  // The goal is the entries read so far. Reading on to exactly the size that covers them leaves none unsigned.
  const later = mayBeLive ? await awaitCheckpoint(path, chain.size, options) : undefined;
  if (!later) {
    const uncovered = `No checkpoint covers ${span((checkpoint?.size ?? 0) + 1, chain.size)}`;
    const cause = checkpoint ? "the daemon stopped before it signed, or someone else wrote" : `${path} does not exist`;
    return { ...compared, disagreement: `${uncovered}: ${cause}.` };
  }
  chain.keepRootAt(later.size);
  if (later.size > chain.size) await walk.advance(later.size);
  return { ...compared, checkpoint: later, disagreement: agreement.withCheckpoint(later) };
}

function conclude(
  walk: Walk,
  comparison: Comparison,
  { tally, audit }: { readonly tally: FilterTally; readonly audit: PolicyAudit | undefined },
  options: VerifyOptions,
): Verification {
  const warnings = tally.names.check();
  if (walk.fault) {
    const unproved = ["Anything about a broken trail: no checkpoint or filter was checked."];
    return { intact: false, exitCode: EXIT.refused, ...walk.fault, proved: [], unproved, warnings };
  }
  const { key, checkpoint } = comparison;
  const { witness } = options;
  const witnessedAt = witness && checkpoint && cosignedAt(checkpoint.note, witness);
  const unwitnessed = witness && witnessedAt === undefined ? describeUnwitnessed(witness.name) : undefined;
  const disagreement = comparison.disagreement ?? unwitnessed;
  const { seq: entries, hash: chainHead } = walk.chain.head;
  const checked = checkpoint && {
    origin: checkpoint.origin,
    size: checkpoint.size,
    root: checkpoint.root.toString("base64"),
    text: checkpoint.text,
  };
  const intact = { intact: true, entries, chainHead, key, checkpoint: checked, warnings } as const;
  if (disagreement) {
    const unproved = ["That these are the entries that were sealed: anyone can compute a hash chain."];
    return { ...intact, exitCode: EXIT.checkpoint, reason: disagreement, proved: [describeChain(entries)], unproved };
  }

  const conclusions = conclusionsOf({
    entries,
    checkpoint,
    pinned: options.key !== undefined,
    earlier: earlierOf(options),
    witnessedAt,
  });
  const filters = tally.outcomes();
  const failures: string[] = [];
  for (const outcome of filters) {
    (outcome.passed ? conclusions.proved : failures).push(
      describeOutcome(outcome, options.since?.size ?? 0, options.period),
    );
  }
  const audited = audit?.conclusions();
  conclusions.proved.push(...(audited?.proved ?? []));
  conclusions.unproved.push(...(audited?.unproved ?? []));
  failures.push(...(audited?.failures ?? []));
  const verdict = failures.length > 0 ? { exitCode: EXIT.filter, reason: failures.join("\n") } : { exitCode: EXIT.ok };
  return { ...intact, ...verdict, filters, policy: audit?.outcome(), ...conclusions };
}
