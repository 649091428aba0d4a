import { EXIT, UsageError } from "../../../../system/exit.ts";
import { defineCommand, JSON_FLAG, type OptionsOf, withAction } from "../../command.ts";
import { withHub } from "../../hub/client.ts";
import { describeRollout, wholeNumber } from "../../hub/text.ts";
import { report } from "../../output.ts";

const command = defineCommand("widen, resume or halt the newest policy's rollout", "hub rollout --percent 50")
  .option("--percent <n>", "the share of installs that get it")
  .option("--halt", "send it to no more installs")
  .addOption(JSON_FLAG);

type Options = OptionsOf<typeof command>;

export default withAction(command, run);

async function run(options: Options): Promise<number> {
  const percent = wholeNumber("--percent", options.percent, 100);
  if ((percent === undefined) === (options.halt === undefined))
    throw new UsageError("Give either --percent or --halt.");
  const body = percent === undefined ? ({ halt: true } as const) : { percent };
  const rollout = await withHub((hub) => hub.call("POST /api/rollout", { body }));
  report(options, rollout, () => describeRollout(rollout));
  return EXIT.ok;
}
