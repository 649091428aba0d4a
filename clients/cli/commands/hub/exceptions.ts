import { EXIT } from "../../../../system/exit.ts";
import { defineCommand, JSON_FLAG, type OptionsOf, withAction } from "../../command.ts";
import { allPages, withHub } from "../../hub/client.ts";
import { cell, describeWish } from "../../hub/text.ts";
import { report } from "../../output.ts";
import { table } from "../../table.ts";

const command = defineCommand("list the requests for exceptions that wait or are in force", "hub exceptions")
  .option("--all", "also those that were rejected or have ended")
  .addOption(JSON_FLAG);

type Options = OptionsOf<typeof command>;

export default withAction(command, run);

async function run(options: Options): Promise<number> {
  const states = options.all ? [undefined] : (["waiting", "approved"] as const);
  const lists = await withHub((hub) =>
    Promise.all(
      states.map((state) =>
        allPages(async (paging) => (await hub.call("GET /api/exceptions", { query: { state, ...paging } })).exceptions),
      ),
    ),
  );
  const exceptions = lists.flat();
  const rows = exceptions.map((each) =>
    [each.id, each.state, each.person ?? each.host, each.team, describeWish(each), each.reason].map((value) =>
      cell(value),
    ),
  );
  const heads = ["Request", "State", "From", "Team", "Asks for", "Reason"];
  report(options, { exceptions }, () =>
    rows.length > 0 ? table([heads, ...rows], heads.length) : "No request waits or is in force.",
  );
  return EXIT.ok;
}
