import { EXIT } from "../../../../system/exit.ts";
import { defineCommand, JSON_FLAG, type OptionsOf, withAction } from "../../command.ts";
import { allPages, withHub } from "../../hub/client.ts";
import { cell, minute } from "../../hub/text.ts";
import { report } from "../../output.ts";
import { table } from "../../table.ts";

const command = defineCommand("list enrolment and API tokens", "hub tokens").addOption(JSON_FLAG);

type Options = OptionsOf<typeof command>;

export default withAction(command, run);

async function run(options: Options): Promise<number> {
  const tokens = await withHub((hub) =>
    allPages(async (query) => (await hub.call("GET /api/tokens", { query })).tokens),
  );
  const rows = tokens.map(({ id, kind, role, team, state, usesLeft, expiresAt, madeBy, label }) =>
    [id, kind, role ?? team, state, usesLeft, minute(expiresAt), madeBy, label].map((each) => cell(each)),
  );
  const heads = ["Token", "Kind", "For", "State", "Uses left", "Ends (UTC)", "Made by", "Label"];
  report(options, { tokens }, () => table([heads, ...rows], heads.length));
  return EXIT.ok;
}
