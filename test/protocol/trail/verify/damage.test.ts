import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { checkProof } from "../../../../protocol/trail/proof.ts";
import { proveEntry } from "../../../../protocol/trail/verify/prove.ts";
import { verifyTrail } from "../../../../protocol/trail/verify/verify.ts";
import { makeTrail } from "../../../../scripts/bench/trail-maker.ts";
import { UsageError } from "../../../../system/exit.ts";
import { scratchFolder } from "../../../support/rig.ts";

/** Each byte in turn flipped, replaced, removed, doubled, or made the end of the file. */
function* damaged(bytes) {
  for (const [at, byte] of bytes.entries()) {
    const changes = [[byte ^ 1], [byte ^ 0x20], [byte ^ 0x80], [0x0a], [], [byte, byte]];
    for (const change of changes)
      yield Buffer.concat([bytes.subarray(0, at), Buffer.from(change), bytes.subarray(at + 1)]);
    yield bytes.subarray(0, at);
  }
}

function small(size) {
  return makeTrail(join(scratchFolder(), "trail.jsonl"), size);
}

async function meaningOf(path, key) {
  const lines = [];
  try {
    const result = await verifyTrail(path, {
      key,
      waitMs: 0,
      onLine: (line) => lines.push(line.toString("latin1")),
    });
    return result.exitCode === 0 ? { lines, checkpoint: result.checkpoint } : undefined;
  } catch (error) {
    if (error instanceof UsageError) return undefined;
    throw error;
  }
}

test.each([
  ["trail", "path", true],
  ["checkpoint", "checkpointPath", true],
  ["checkpoint", "checkpointPath", false],
])(
  "no damaged byte of a %s (%s, key pinned: %s) passes with another meaning",
  async (_name, file, pinned) => {
    const trail = small(3);
    const key = pinned ? trail.key : undefined;
    const original = await meaningOf(trail.path, key);
    expect(original.lines).toHaveLength(3);
    const bytes = readFileSync(trail[file]);
    for (const copy of damaged(bytes)) {
      writeFileSync(trail[file], copy);
      const meaning = await meaningOf(trail.path, key);
      if (meaning === undefined) continue;
      expect(meaning).toEqual(original);
      expect(copy.toString().trimEnd()).toBe(bytes.toString().trimEnd());
    }
  },
  180_000,
);

test.each([true, false])("no damaged byte of a proof passes with another meaning (key pinned: %s)", async (pinned) => {
  const trail = small(7);
  const key = pinned ? trail.key : undefined;
  const { proof } = await proveEntry(trail.path, 3);
  expect(checkProof(proof, key)).toMatchObject({ seq: 3, checkpoint: { size: 7 } });
  const passing = [...damaged(Buffer.from(proof))]
    .map(String)
    .filter((copy) => typeof checkProof(copy, key) !== "string");
  expect(new Set(passing.map((copy) => copy.trimEnd()))).toEqual(new Set([proof.trimEnd()]));
});
