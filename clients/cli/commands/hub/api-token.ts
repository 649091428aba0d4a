import { Option } from "@commander-js/extra-typings";
import { ROLES } from "../../../../protocol/hub/api/route.ts";
import { parseDuration } from "../../../../system/duration.ts";
import { EXIT } from "../../../../system/exit.ts";
import { defineCommand, JSON_FLAG, type OptionsOf, withAction } from "../../command.ts";
import { withHub } from "../../hub/client.ts";
import { report, tell } from "../../output.ts";

const command = defineCommand(
  "make a token for the hub's API and these commands",
  "hub api-token --role auditor --for 90d",
)
  .addOption(new Option("--role <role>", "what it may do").choices(ROLES).makeOptionMandatory())
  .option("--for <duration>", "how long it works; default: until it is revoked")
  .option("--label <text>", "what it is for")
  .addOption(JSON_FLAG);

type Options = OptionsOf<typeof command>;

export default withAction(command, run);

async function run(options: Options): Promise<number> {
  const { role, label } = options;
  const body = { role, label, lifeSecs: options.for === undefined ? undefined : parseDuration(options.for) };
  const issued = await withHub((hub) => hub.call("POST /api/tokens/api", { body }));
  report(options, issued, () => issued.token);
  if (!options.json) tell("It is shown only now. Put it in GARRISON_HUB_TOKEN.");
  return EXIT.ok;
}
