import { benchLatency, benchMemory, benchThroughput, benchTurns } from "./completions.ts";
import { benchCopies } from "./copies.ts";
import { type Figure, report } from "./figures.ts";
import { benchAgents, benchGateway } from "./gateway.ts";
import { benchHub } from "./hub.ts";
import { benchHubCompletion } from "./hub-completion.ts";
import { benchJudge } from "./judge.ts";
import { benchLargeFiles, benchLargeRepository } from "./large.ts";
import { benchPortkey } from "./portkey.ts";
import { benchRun } from "./run.ts";
import { Stand } from "./stand.ts";
import { benchStatus } from "./status.ts";
import { benchTenfold, DIMENSIONS } from "./tenfold.ts";
import { benchTrail } from "./trail.ts";

/** A benchmark that prints its own figures gives only whether they met their targets. */
type Bench = () => Promise<Figure[] | boolean>;

const BENCHES = new Map<string, Bench>([
  ["latency", () => Stand.with(benchLatency)],
  ["throughput", () => Stand.with(benchThroughput)],
  ["copies", () => Stand.with(benchCopies)],
  ["portkey", benchPortkey],
  ["turns", () => Stand.with(benchTurns)],
  ["gateway-request", () => Stand.with(benchGateway)],
  ["gateway-agents", () => Stand.with(benchAgents)],
  ["run", () => Stand.with(benchRun)],
  ["status", () => Stand.with(benchStatus)],
  ["verify", async () => benchTrail()],
  ["judge", async () => judged()],
  ["large-repository", () => Stand.with(benchLargeRepository)],
  ["large-files", () => Stand.with(benchLargeFiles)],
  ["hub-fleet", benchHub],
  ["hub-completion", () => Stand.with(benchHubCompletion)],
  ["memory", () => Stand.with(benchMemory)],
  ...DIMENSIONS.map((each): [string, Bench] => [
    `tenfold-${each}`,
    () => Stand.with((stand) => benchTenfold(stand, each)),
  ]),
]);

function judged(): Figure[] {
  const { rules, medianMs, p99Ms } = benchJudge();
  const name = `Judging a command by ${rules} rules, median`;
  return [
    { name, detail: `99th percentile ${p99Ms.toFixed(3)} ms`, value: medianMs, unit: " ms", target: { most: 1 } },
  ];
}

const known = [...BENCHES.keys()];
const named = (word: string): string[] => known.filter((name) => name === word || name.startsWith(`${word}-`));
const words = process.argv.slice(2);
const unknown = words.find((word) => named(word).length === 0);
if (unknown !== undefined) {
  console.error(`There is no benchmark "${unknown}". Choose from: ${known.join(", ")}, tenfold.`);
  process.exit(2);
}
for (const name of words.length > 0 ? words.flatMap(named) : known) {
  const outcome = (await BENCHES.get(name)?.()) ?? [];
  if ((Array.isArray(outcome) ? outcome.map(report) : [outcome]).includes(false)) process.exitCode = 1;
}
