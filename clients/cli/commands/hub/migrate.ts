import { EXIT, UsageError } from "../../../../system/exit.ts";
import { defineCommand, JSON_FLAG, type OptionsOf, withAction } from "../../command.ts";
import { DATABASE_FLAG, DIR_FLAG, loadHub, withMigrations } from "../../hub/load.ts";
import { count, report } from "../../output.ts";

const command = defineCommand(
  "copy a stopped hub from SQLite to PostgreSQL",
  "hub migrate --dir hub --database-url postgres://hub@db.acme.example/hub",
)
  .addOption(DIR_FLAG)
  .addOption(DATABASE_FLAG)
  .addOption(JSON_FLAG);

type Options = OptionsOf<typeof command>;

export default withAction(command, run);

async function run(options: Options): Promise<number> {
  const { databaseUrl } = options;
  if (databaseUrl === undefined) throw new UsageError("Give the empty PostgreSQL database with --database-url.");
  const rows = await (await loadHub()).migrateHub(withMigrations({ ...options, databaseUrl }));
  report(options, { rows }, () => `Copied ${count(rows, "row")}. From now on, serve this hub with --database-url.`);
  return EXIT.ok;
}
