import { EXIT } from "../../../../system/exit.ts";
import { defineCommand, JSON_FLAG, type OptionsOf, withAction } from "../../command.ts";
import { DIR_FLAG, loadHub, withMigrations } from "../../hub/load.ts";
import { report } from "../../output.ts";

const command = defineCommand(
  "copy a hub's SQLite database, also while it runs",
  "hub backup --dir hub --out hub-backup.db",
)
  .addOption(DIR_FLAG)
  .requiredOption("--out <file>", "the file to write")
  .addOption(JSON_FLAG);

type Options = OptionsOf<typeof command>;

export default withAction(command, run);

async function run(options: Options): Promise<number> {
  await (await loadHub()).backUpHub(withMigrations(options), options.out);
  report(
    options,
    { file: options.out },
    () => `Wrote ${options.out}. The hub's keys are not in it; keep a copy of them apart.`,
  );
  return EXIT.ok;
}
