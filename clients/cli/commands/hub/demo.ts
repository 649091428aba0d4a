import { join } from "node:path";
import { DEMO_BUNDLE } from "../../../../protocol/hub/console.ts";
import { UsageError } from "../../../../system/exit.ts";
import { defineCommand, JSON_FLAG, type OptionsOf, withAction } from "../../command.ts";
import { loadHub, withHubFiles } from "../../hub/load.ts";
import { labelled, report, tell } from "../../output.ts";

const command = defineCommand("run a throwaway hub with a generated fleet, to try the console", "hub demo")
  .option("--port <number>", "the port on loopback; by default any free one")
  .addOption(JSON_FLAG);

type Options = OptionsOf<typeof command>;

export default withAction(command, run);

async function run(options: Options): Promise<number> {
  const { port = "0" } = options;
  if (!/^\d{1,5}$/.test(port) || Number(port) > 65_535) throw new UsageError("--port takes a number up to 65535.");
  tell("Generating a fleet…");
  return (await loadHub()).serveDemo(withHubFiles({ port: Number(port) }), (ready) =>
    report(options, ready, () =>
      [
        "The demo is ready. Its people, installs and spend are generated. Open this to sign in as its admin:",
        `  ${ready.links.admin}`,
        "",
        "To see it in another role:",
        labelled([
          ["  Auditor", ready.links.auditor],
          ["  Member", ready.links.member],
        ]),
        "",
        "To try publishing, upload this signed policy on the Policy page:",
        `  ${join(ready.dir, DEMO_BUNDLE)}`,
        "",
        "A browser holds one role at a time. Ctrl-C stops the demo, and deletes all of it.",
      ].join("\n"),
    ),
  );
}
