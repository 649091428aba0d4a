import { findPaths } from "../../../../protocol/config/paths.ts";
import { readCheckpoint } from "../../../../protocol/trail/verify/checkpoint-file.ts";
import { describeBreak } from "../../../../protocol/trail/verify/conclusions.ts";
import { parseFilter } from "../../../../protocol/trail/verify/filter.ts";
import { type Verification, verifyTrail } from "../../../../protocol/trail/verify/verify.ts";
import { EXIT, UsageError } from "../../../../system/exit.ts";
import { defineCommand, JSON_FLAG, type OptionsOf, repeatable, withAction } from "../../command.ts";
import { count, report, tell } from "../../output.ts";
import { policyFrom } from "../../policy/lookup.ts";
import { readPeriod, readVerifierKey, single } from "../../trail/flags.ts";
import { withProgress } from "../../trail/progress.ts";
import { describeConclusions } from "../../trail/verification-text.ts";

const command = defineCommand(
  "check a trail, by default this install's; needs no daemon",
  "trail verify trail.jsonl --key laptop.vkey --since last.checkpoint --fail-on kind=refusal,decision=content",
)
  .argument("[file]")
  .option("--key <vkey>", "the verifier key that must have signed every entry, or a file that holds it", repeatable)
  .option("--witness <vkey>", "the witness, such as a hub, that must have cosigned every entry", repeatable)
  .option("--extends <old>", "an earlier checkpoint, whose entries the trail must begin with", repeatable)
  .option("--since <old>", "as --extends, and the filters see only the later entries", repeatable)
  .option("--fail-on <filter>", "exit 5 if an entry matches field=value,…; repeats", repeatable)
  .option("--require <filter>", "exit 5 unless an entry matches; repeats", repeatable)
  .option(
    "--policy <file>",
    "exit 5 if work went to an endpoint or a model that this policy does not approve",
    repeatable,
  )
  .option("--from <time>", "the filters and --policy judge only what took place from this ISO time or age", repeatable)
  .option("--to <time>", "and only up to this time", repeatable)
  .addOption(JSON_FLAG);

type Options = OptionsOf<typeof command>;

export default withAction(command, run);

async function run(given: string | undefined, options: Options): Promise<number> {
  const file = given ?? findPaths(process.env).trail;
  const checks = {
    key: single("--key", options.key, readVerifierKey),
    witness: single("--witness", options.witness, (text) => readVerifierKey(text, "witness")),
    extends: single("--extends", options.extends, readCheckpoint),
    since: single("--since", options.since, readCheckpoint),
    failOn: options.failOn?.map(parseFilter),
    require: options.require?.map(parseFilter),
    policy: single("--policy", options.policy, policyFrom),
    period: readPeriod(options),
  };
  if (checks.period && !(checks.policy ?? checks.failOn ?? checks.require))
    throw new UsageError("--from and --to give the period for --policy, --fail-on or --require. Add one of those.");
  const result = await withProgress((onProgress) => verifyTrail(file, { ...checks, onProgress }));
  for (const warning of result.warnings) tell(`garrison: warning: ${warning}`);
  report(options, { file, ...result }, () => [headline(file, result), ...describeConclusions(result)].join("\n"));
  return result.exitCode;
}

function headline(file: string, result: Verification): string {
  if (!result.intact) return describeBreak(file, result);
  if (result.exitCode === EXIT.checkpoint) return `${file} does not verify. ${result.reason}`;
  if (result.policy?.passed === false) return `${file} verifies, but fails the policy.\n${result.reason}`;
  if (result.exitCode === EXIT.filter) return `${file} verifies, but fails a filter.\n${result.reason}`;
  return `The chain is intact: ${count(result.entries, "entry", "entries")}, ending in ${result.chainHead}.`;
}
