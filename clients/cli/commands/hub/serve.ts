import { defineCommand, type OptionsOf, withAction } from "../../command.ts";
import { DATABASE_FLAG, DIR_FLAG, loadHub, withHubFiles } from "../../hub/load.ts";

const command = defineCommand("run a hub in the foreground", "hub serve --dir hub")
  .addOption(DIR_FLAG)
  .option("--listen <host:port>", "where to listen; by default on loopback, at the URL's port")
  .addOption(DATABASE_FLAG)
  .option("--restored", "say, for one start, that the database comes from a backup");

type Options = OptionsOf<typeof command>;

export default withAction(command, run);

async function run(options: Options): Promise<number> {
  return (await loadHub()).serveHub(withHubFiles(options));
}
