import { EXIT } from "../../../../system/exit.ts";
import { shellWord } from "../../../../system/text.ts";
import { defineCommand, JSON_FLAG, type OptionsOf, repeatable, withAction } from "../../command.ts";
import { DIR_FLAG, loadHub, withMigrations } from "../../hub/load.ts";
import { labelled, report } from "../../output.ts";

const command = defineCommand(
  "make a hub's folder, with its keys and its first admin",
  "hub init --dir hub --url https://hub.acme.example --trust acme.pub",
)
  .addOption(DIR_FLAG)
  .requiredOption("--url <url>", "the address at which installs and browsers will reach it")
  .requiredOption("--trust <file>", "the public key that signs policies; repeats", repeatable)
  .addOption(JSON_FLAG);

type Options = OptionsOf<typeof command>;

export default withAction(command, run);

async function run(options: Options): Promise<number> {
  const made = await (await loadHub()).initHub(withMigrations(options));
  report(options, made, () =>
    [
      `Made the hub. Its settings are in ${made.config}. Start it:`,
      `  garrison hub serve --dir ${shellWord(options.dir)}`,
      "",
      "Add this to the policy, which also needs `expires`. Then sign it, and publish it with `garrison hub publish`:",
      "  [hub]",
      `  url = "${made.url}"`,
      `  keys = ["${made.key}"]`,
      "",
      "The admin's commands need these. The token is shown only now:",
      `  export GARRISON_HUB_URL=${made.url}`,
      `  export GARRISON_HUB_TOKEN=${made.adminToken}`,
      "",
      "This link signs the first admin in to the console, once and within a day:",
      `  ${made.adminLink}`,
      "",
      "Give developers the root's fingerprint, and auditors the two keys, by another way than the hub:",
      labelled([
        ...made.rootFingerprints.map((each) => ["  Root", each] as const),
        ["  Witness key", made.witnessKey],
        ["  Log key", made.logKey],
      ]),
    ].join("\n"),
  );
  return EXIT.ok;
}
