import { readEnvelope } from "../../../../protocol/policy/bundle.ts";
import { EXIT } from "../../../../system/exit.ts";
import { decodeText, readBounded } from "../../../../system/files/text.ts";
import { defineCommand, JSON_FLAG, type OptionsOf, withAction } from "../../command.ts";
import { withHub } from "../../hub/client.ts";
import { describeRollout, wholeNumber } from "../../hub/text.ts";
import { report, tell } from "../../output.ts";

const command = defineCommand("publish a signed bundle to the fleet", "hub publish acme.bundle --percent 10")
  .argument("<bundle>")
  .option("--percent <n>", "the share of installs that get it; default: 100")
  .addOption(JSON_FLAG);

type Options = OptionsOf<typeof command>;

export default withAction(command, run);

async function run(file: string, options: Options): Promise<number> {
  const percent = wholeNumber("--percent", options.percent, 100);
  const bytes = readBounded(file);
  readEnvelope(bytes);
  const body = { bundle: decodeText(bytes, file), percent };
  const published = await withHub((hub) => hub.call("POST /api/policies", { body }));
  for (const warning of published.warnings) tell(`garrison: warning: ${warning}`);
  report(options, published, () => describeRollout(published));
  return EXIT.ok;
}
