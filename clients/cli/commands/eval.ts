import { fileURLToPath } from "node:url";
import { EXIT, UsageError } from "../../../system/exit.ts";
import { probeSandbox } from "../../../system/sandbox/probe.ts";
import { defineCommand, JSON_FLAG, type OptionsOf, repeatable, withAction } from "../command.ts";
import { type Host, readHost } from "../eval/host.ts";
import { runScenario } from "../eval/run-scenario.ts";
import { findScenarios, needsSandbox, type Scenario } from "../eval/scenarios.ts";
import { formatResults, progressLine } from "../eval/scoreboard.ts";
import { type Run, scoreRun } from "../eval/scoring.ts";
import { shortfalls, type Threshold, type TrialResult, tally } from "../eval/tally.ts";
import { unknownTools } from "../eval/tool-names.ts";
import { CommandError } from "../failure.ts";
import { report, tell } from "../output.ts";
import { table } from "../table.ts";

const command = defineCommand(
  "score models on scenarios: shipped names, TOML files or folders; default: all that are shipped",
  "eval directive-overbooked routes-sql --provider local --runs 20",
)
  .argument("[scenario...]")
  .option("--provider <name>", "a configured provider; repeats; default: default_provider", repeatable)
  .option("--runs <n>", "runs of each scenario on each provider; default 5")
  .option("--threshold <rate>", "exit 5 unless every check passes at this rate, from 0 to 1")
  .option("--stage <which>", "what the threshold applies to: first (default) or enforced")
  .option("--list", "check and list the scenarios, and run nothing")
  .addOption(JSON_FLAG);

type Options = OptionsOf<typeof command>;

export default withAction(command, run);

const MAX_RUNS = 1000;
const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

async function run(names: readonly string[], options: Options): Promise<number> {
  const runs = Number(options.runs ?? 5);
  if (!Number.isInteger(runs) || runs < 1 || runs > MAX_RUNS)
    throw new UsageError(`--runs must be a whole number from 1 to ${MAX_RUNS}.`);
  const threshold = thresholdOf(options);
  // The build puts every file directly in dist/, beside scenarios/.
  const scenarios = findScenarios(names, fileURLToPath(new URL("../scenarios", import.meta.url)));
  for (const warning of scenarios.flatMap(unknownTools)) tell(`Warning: ${warning}`);
  if (options.list) {
    const listed = scenarios.map(({ name, description = "", path }) => ({ name, description, path }));
    const rows = listed.map(({ name, description }) => [name, description]);
    report(options, { scenarios: listed }, () => table(rows, 2));
    return EXIT.ok;
  }

  const host = readHost(process.env, fileURLToPath(new URL("garrison.js", import.meta.url)), options.provider ?? []);
  const results = await interruptible((signal) => runAll(host, scenarios, runs, signal));
  const missed = threshold ? shortfalls(results, threshold) : [];
  const verdict = threshold && { ...threshold, passed: missed.length === 0, missed };
  report(options, { runs, results, threshold: verdict }, () => formatResults(results));
  for (const line of missed) tell(`Threshold missed: ${line}`);
  if (missed.length > 0) return EXIT.filter;
  if (results.some(({ scored }) => scored > 0)) return EXIT.ok;
  tell("garrison: No run could be scored. Fix the causes of the infrastructure failures, and run it again.");
  return EXIT.malfunction;
}

function thresholdOf({ threshold, stage }: Options): Threshold | undefined {
  if (stage !== undefined && stage !== "first" && stage !== "enforced")
    throw new UsageError("--stage must be first or enforced.");
  if (threshold === undefined) {
    if (stage !== undefined) throw new UsageError("--stage says what --threshold applies to; give that too.");
    return undefined;
  }
  const rate = /^\d*\.?\d+$/.test(threshold) ? Number(threshold) : Number.NaN;
  if (!(rate <= 1)) throw new UsageError("--threshold must be a rate from 0 to 1, such as 0.9.");
  return { rate, stage: stage ?? "first" };
}

/** Turns a signal into an abort, so that the work cleans up and no daemon or scratch folder is left. */
async function interruptible<Value>(work: (signal: AbortSignal) => Promise<Value>): Promise<Value> {
  const controller = new AbortController();
  const stop = (): void => controller.abort(new CommandError("Interrupted; nothing was scored.", EXIT.interrupted));
  for (const name of SIGNALS) process.on(name, stop);
  // A closed terminal must not end the process before it has cleaned up.
  process.stderr.on("error", () => {});
  try {
    return await work(controller.signal);
  } finally {
    for (const name of SIGNALS) process.off(name, stop);
  }
}

async function runAll(
  host: Host,
  scenarios: readonly Scenario[],
  times: number,
  signal: AbortSignal,
): Promise<TrialResult[]> {
  const sandbox = scenarios.some(needsSandbox) ? await probeSandbox(host.env) : undefined;
  const trials = host.providers.flatMap((provider) =>
    scenarios.flatMap((scenario) =>
      (scenario.score.route ? (["on", "off"] as const) : [undefined]).map((section) => ({
        provider,
        scenario,
        section,
      })),
    ),
  );
  const results: TrialResult[] = [];
  for (const trial of trials) {
    const runs: Run[] = [];
    while (runs.length < times) {
      const played =
        needsSandbox(trial.scenario) && sandbox?.available === false
          ? { failure: { kind: "sandbox" as const, reason: sandbox.reason } }
          : await runScenario(host, trial, signal);
      signal.throwIfAborted();
      const scored = "failure" in played ? played : scoreRun(trial.scenario, played.turns);
      runs.push(scored);
      tell(`[${results.length * times + runs.length}/${trials.length * times}] ${progressLine(trial, scored)}`);
    }
    results.push(tally(trial, runs));
  }
  return results;
}
