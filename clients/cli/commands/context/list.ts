import type { ContextView } from "../../../../protocol/methods/context.ts";
import { EXIT } from "../../../../system/exit.ts";
import { defineCommand, JSON_FLAG, type OptionsOf, withAction } from "../../command.ts";
import { collapseSpaces, inProject, listAllPages } from "../../contexts.ts";
import { report } from "../../output.ts";
import { table } from "../../table.ts";

const command = defineCommand("list this project's contexts", "context list").addOption(JSON_FLAG);

type Options = OptionsOf<typeof command>;

export default withAction(command, run);

async function run(options: Options): Promise<number> {
  const contexts: Omit<ContextView, "body">[] = [];
  await inProject(async (client, sessionId) => {
    for await (const each of listAllPages((after) => client.call("_garrison/context/list", { sessionId, after })))
      contexts.push(each);
  });
  const rows = contexts.map(({ name, updatedAt, description }) => [
    collapseSpaces(name),
    updatedAt.slice(0, 10),
    collapseSpaces(description).slice(0, 80),
  ]);
  report(options, { contexts }, () =>
    rows.length > 0 ? table([["Name", "Saved", "Description"], ...rows], 3) : "This project has no saved context.",
  );
  return EXIT.ok;
}
