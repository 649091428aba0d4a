import { Argument } from "@commander-js/extra-typings";
import { EXIT } from "../../../../system/exit.ts";
import { defineCommand, JSON_FLAG, type OptionsOf, withAction } from "../../command.ts";
import { DIR_FLAG, loadHub, withMigrations } from "../../hub/load.ts";
import { report } from "../../output.ts";

const command = defineCommand("add a key to a hub, to replace an old one", "hub add-key grant --dir hub")
  .addArgument(new Argument("<kind>").choices(["grant", "witness", "log"] as const))
  .addOption(DIR_FLAG)
  .addOption(JSON_FLAG);

type Options = OptionsOf<typeof command>;

export default withAction(command, run);

async function run(kind: keyof typeof NEXT, options: Options): Promise<number> {
  const key = (await loadHub()).addHubKey(withMigrations(options), kind);
  report(
    options,
    { kind, key },
    () => `${key}\nCopy the keys folder to every hub process, and restart them. ${NEXT[kind]}`,
  );
  return EXIT.ok;
}

const NEXT = {
  grant: "Then publish a policy that lists this key, and delete the old file once every install has that policy.",
  witness: "Give auditors this key. What the old one cosigned still verifies with the old one.",
  log: "The hub's log goes on in a new trail. Delete the old file after the hub's next change.",
};
