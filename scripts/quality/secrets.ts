// Usage: tsx scripts/quality/secrets.ts [folder extension]...
import { pinnedCorpus, readFolder, type Source } from "./corpus.ts";
import { falseAlarms, recall } from "./secret-figures.ts";

const SEEDS = 3;

function printFalseAlarms(name: string, sources: readonly Source[]): void {
  const { lines, alarms, per100kLines } = falseAlarms(sources);
  console.log(`${name}: ${alarms.length} alarms in ${lines} lines, ${per100kLines.toFixed(2)} in 100,000`);
  for (const alarm of alarms) console.log(`  ${alarm}`);
}

const { planted, found, oracleFound, missed } = await recall(SEEDS);
console.log(`Generated secrets: found ${found} of ${planted}`);
console.log(`secretlint found ${oracleFound}, of which we missed ${missed.length}`);

printFalseAlarms("Pinned corpus", Object.values(pinnedCorpus()).flat());
const extra = process.argv.slice(2);
for (let index = 0; index < extra.length; index += 2) {
  const [folder = ".", extension = ".js"] = extra.slice(index, index + 2);
  printFalseAlarms(`${folder} (${extension})`, readFolder(folder, extension));
}
