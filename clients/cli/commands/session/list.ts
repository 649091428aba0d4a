import { oneLine } from "../../../../protocol/trail/wording/fields.ts";
import { EXIT } from "../../../../system/exit.ts";
import { defineCommand, JSON_FLAG, type OptionsOf, withAction } from "../../command.ts";
import { withDaemon } from "../../daemon.ts";
import { report } from "../../output.ts";
import { everySession } from "../../sessions.ts";
import { table } from "../../table.ts";

const HEADING = ["Id", "Last use (UTC)", "Project", "Title"];

const command = defineCommand("list the stored sessions of all projects, the latest first", "session list").addOption(
  JSON_FLAG,
);

type Options = OptionsOf<typeof command>;

export default withAction(command, run);

async function run(options: Options): Promise<number> {
  const sessions = (await withDaemon(everySession)).map((each) => ({ id: each.sessionId, ...each }));
  const rows = sessions.map(({ id, updatedAt, cwd, title }) => [
    id,
    updatedAt.slice(0, 16).replace("T", " "),
    oneLine(cwd, 200),
    oneLine(title, 60),
  ]);
  report(options, { sessions }, () =>
    rows.length === 0 ? "No session is stored." : table([HEADING, ...rows], HEADING.length),
  );
  return EXIT.ok;
}
