import { resolve } from "node:path";
import { EXIT, Unusable } from "../../../protocol/exit.ts";
import { findPlaces } from "../../../protocol/home.ts";
import { checkpointPath } from "../../../protocol/trail/checkpoint.ts";
import { refuseToOverwrite, writeWhole } from "../files.ts";
import { count, type Reporting, report, tell } from "../output.ts";
import { type Examined, examine } from "../trail/report/examine.ts";
import { renderPage, shortNames } from "../trail/report/page.ts";
import { totalSpend } from "../trail/report/sections.ts";
import { MAX_ROWS } from "../trail/report/table-rows.ts";
import { Tally } from "../trail/report/tally.ts";
import { Selection } from "../trail/selection.ts";
import { readVerifierKey } from "../trail-checks.ts";

interface Options extends Reporting {
  readonly out: string;
  readonly filter?: readonly string[];
  readonly key?: readonly string[];
}

export async function run(given: readonly string[], options: Options): Promise<number> {
  const { out, filter: filters = [] } = options;
  // A file that two globs both name would be counted twice.
  const distinct = [...new Map(given.map((file) => [resolve(file), file])).values()];
  const files = distinct.length > 0 ? distinct : [findPlaces(process.env).trail];
  const keys = (options.key ?? []).map((key) => readVerifierKey(key));
  const selection = new Selection({ filter: filters });
  refuseToOverwrite(out, [...files, ...files.map(checkpointPath)]);

  const tally = new Tally();
  const trails: Examined[] = [];
  for (const [index, file] of files.entries()) trails.push(await examine(file, index, { keys, selection, tally }));
  if (trails.every(({ standing }) => standing === "unreadable")) {
    throw new Unusable(trails.map(({ reason }) => reason).join("\n"));
  }
  selection.checkNames();
  writeWhole(out, renderPage({ trails, names: shortNames(files), tally, filters }, Date.now()));

  const failed = trails.filter(({ exitCode }) => exitCode !== EXIT.ok);
  for (const { file, reason } of failed) tell(`garrison: ${file} does not verify. ${reason}`);
  const { entries, matching } = tally;
  const figures = {
    entries,
    matching,
    listed: Math.min(matching, MAX_ROWS),
    refusals: Object.fromEntries(tally.gates),
  };
  report(
    options,
    { out, trails, ...figures, spend: totalSpend(tally) },
    () => `Wrote ${out}: ${count(entries, "entry", "entries")} of ${count(trails.length, "trail")}.`,
  );
  return failed.reduce<number>((worst, { exitCode }) => Math.max(worst, exitCode), EXIT.ok);
}
