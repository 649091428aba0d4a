import { EXIT } from "../../../../system/exit.ts";
import { defineCommand, JSON_FLAG, type OptionsOf, withAction } from "../../command.ts";
import { withHub } from "../../hub/client.ts";
import { cell, describeWish } from "../../hub/text.ts";
import { report } from "../../output.ts";

const command = defineCommand("approve someone else's request for an exception", "hub approve ID")
  .argument("<id>")
  .addOption(JSON_FLAG);

type Options = OptionsOf<typeof command>;

export default withAction(command, run);

async function run(id: string, options: Options): Promise<number> {
  const exception = await withHub((hub) => hub.call("POST /api/exceptions/:id/approve", { params: { id } }));
  report(options, exception, () => `Approved ${describeWish(exception)}, on ${cell(exception.host)}.`);
  return EXIT.ok;
}
