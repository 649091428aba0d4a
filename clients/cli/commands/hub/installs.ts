import { Option } from "@commander-js/extra-typings";
import { INSTALL_STATES } from "../../../../protocol/hub/api/installs.ts";
import { EXIT } from "../../../../system/exit.ts";
import { defineCommand, JSON_FLAG, type OptionsOf, withAction } from "../../command.ts";
import { allPages, withHub } from "../../hub/client.ts";
import { cell, minute } from "../../hub/text.ts";
import { report } from "../../output.ts";
import { table } from "../../table.ts";

const command = defineCommand("list the fleet's installs", "hub installs --state silent")
  .addOption(new Option("--state <state>", "only those in this state").choices(INSTALL_STATES))
  .option("--team <name>", "only those of this team")
  .addOption(JSON_FLAG);

type Options = OptionsOf<typeof command>;

export default withAction(command, run);

async function run(options: Options): Promise<number> {
  const { state, team } = options;
  const installs = await withHub((hub) =>
    allPages(async (paging) => (await hub.call("GET /api/installs", { query: { state, team, ...paging } })).installs),
  );
  const rows = installs.map((each) =>
    [each.id, each.host, each.person, each.team, each.state, each.policyVersion, minute(each.lastSeen)].map((value) =>
      cell(value),
    ),
  );
  const heads = ["Install", "Host", "Person", "Team", "State", "Policy", "Last seen (UTC)"];
  const none = (state ?? team) === undefined ? "No install has enrolled yet." : "No install matches.";
  report(options, { installs }, () => (rows.length > 0 ? table([heads, ...rows], heads.length) : none));
  return EXIT.ok;
}
