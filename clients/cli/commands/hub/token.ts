import { parseDuration } from "../../../../system/duration.ts";
import { EXIT } from "../../../../system/exit.ts";
import { defineCommand, JSON_FLAG, type OptionsOf, withAction } from "../../command.ts";
import { withHub } from "../../hub/client.ts";
import { minute, wholeNumber } from "../../hub/text.ts";
import { report, tell } from "../../output.ts";

const command = defineCommand("make a token with which machines enrol", "hub token --team ci --uses 20 --for 1d")
  .option("--team <name>", "the team of the installs that use it")
  .option("--uses <n>", "how many installs may use it; default: 1")
  .option("--for <duration>", "how long it can be used; default: 7d")
  .option("--label <text>", "what it is for")
  .addOption(JSON_FLAG);

type Options = OptionsOf<typeof command>;

export default withAction(command, run);

async function run(options: Options): Promise<number> {
  const { team, label } = options;
  const lifeSecs = options.for === undefined ? undefined : parseDuration(options.for);
  const body = { team, label, lifeSecs, uses: wholeNumber("--uses", options.uses, 1_000_000) };
  const issued = await withHub((hub) => hub.call("POST /api/tokens/enrolment", { body }));
  report(options, issued, () => issued.token);
  if (!options.json)
    tell(
      `It is shown only now, and ends at ${minute(issued.expiresAt)} UTC. Give it to \`garrison enrol\` with --token-file.`,
    );
  return EXIT.ok;
}
