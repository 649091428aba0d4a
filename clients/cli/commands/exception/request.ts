import { parseDuration } from "../../../../system/duration.ts";
import { EXIT, UsageError } from "../../../../system/exit.ts";
import { defineCommand, JSON_FLAG, type OptionsOf, withAction } from "../../command.ts";
import { withDaemon } from "../../daemon.ts";
import { unlessHubFailed } from "../../failure.ts";
import { report } from "../../output.ts";

const MAX_REASON = 1000;

const command = defineCommand(
  "ask the hub to lift a rule for a while, or to raise this month's budget",
  'exception request --rule no-publish --for 2h --reason "The release job is down."',
)
  .option("--rule <id>", "the rule that denied a call")
  .option("--for <duration>", "how long the rule should only ask, such as 30m or 2h")
  .option("--usd <dollars>", "dollars to add to this month's budget")
  .requiredOption("--reason <text>", "shown to whoever approves it")
  .addOption(JSON_FLAG);

type Options = OptionsOf<typeof command>;

export default withAction(command, run);

async function run(options: Options): Promise<number> {
  const reason = options.reason.trim();
  if (reason === "" || reason.length > MAX_REASON)
    throw new UsageError(`--reason takes a text of 1 to ${MAX_REASON} characters, which says why you need this.`);
  const wish = { ...wishOf(options), reason };
  const { id } = unlessHubFailed(await withDaemon((client) => client.call("_garrison/exception/request", wish)));
  report(
    options,
    { id },
    () =>
      `Asked as ${id}. An admin can approve it with \`garrison hub approve ${id}\`, and \`garrison status\` shows the answer.`,
  );
  return EXIT.ok;
}

function wishOf({ rule, for: duration, usd }: Options): { rule: string; secs: number } | { usd: number } {
  if (rule !== undefined && duration !== undefined && usd === undefined) return { rule, secs: parseDuration(duration) };
  if (usd === undefined || (rule ?? duration) !== undefined)
    throw new UsageError("Give either --rule with --for, or --usd.");
  if (/^\d{0,9}(\.\d{1,6})?$/.test(usd) && Number(usd) > 0) return { usd: Number(usd) };
  throw new UsageError("--usd takes a number of dollars above zero, such as 25 or 2.50.");
}
