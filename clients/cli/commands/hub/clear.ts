import { EXIT, UsageError } from "../../../../system/exit.ts";
import { defineCommand, JSON_FLAG, type OptionsOf, withAction } from "../../command.ts";
import { withHub } from "../../hub/client.ts";
import { cell } from "../../hub/text.ts";
import { report } from "../../output.ts";

const command = defineCommand(
  "take back a revocation, or an install's mark as forked or rolled back",
  "hub clear 0123456789abcdef0123456789abcdef",
)
  .argument("[install]")
  .option("--person <who>", "a person's email address or id")
  .addOption(JSON_FLAG);

type Options = OptionsOf<typeof command>;

export default withAction(command, run);

async function run(install: string | undefined, options: Options): Promise<number> {
  const id = install ?? options.person;
  if (!id || (install !== undefined && options.person !== undefined))
    throw new UsageError("Give either an install's id or --person.");
  const result = await withHub((hub) =>
    hub.call(install === undefined ? "POST /api/people/:id/clear" : "POST /api/installs/:id/clear", { params: { id } }),
  );
  report(options, result, () => `Cleared ${cell(id)}.`);
  return EXIT.ok;
}
