import { EXIT } from "../../../../system/exit.ts";
import { defineCommand, JSON_FLAG, type OptionsOf, withAction } from "../../command.ts";
import { DATABASE_FLAG, DIR_FLAG, loadHub, withMigrations } from "../../hub/load.ts";
import { report } from "../../output.ts";

const command = defineCommand("print a link that signs the first admin in once", "hub admin-link --dir hub")
  .addOption(DIR_FLAG)
  .addOption(DATABASE_FLAG)
  .addOption(JSON_FLAG);

type Options = OptionsOf<typeof command>;

export default withAction(command, run);

async function run(options: Options): Promise<number> {
  const adminLink = await (await loadHub()).issueAdminLink(withMigrations(options));
  report(options, { adminLink }, () => adminLink);
  return EXIT.ok;
}
