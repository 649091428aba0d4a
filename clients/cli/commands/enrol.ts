import { EXIT, UsageError } from "../../../system/exit.ts";
import { defineCommand, JSON_FLAG, type OptionsOf, withAction } from "../command.ts";
import { withDaemon } from "../daemon.ts";
import { joinHub } from "../enrol/join.ts";
import { CommandError } from "../failure.ts";
import { print, report, tell } from "../output.ts";
import { describePolicy } from "../status-text.ts";

const command = defineCommand(
  "join a hub, or print what a policy's author needs to give this install a seat",
  "enrol https://hub.acme.example --root FINGERPRINT",
)
  .argument("[url]", "the hub's address")
  .option("--token-file <file>", "a file with an enrolment token, in place of signing in")
  .option("--root <fingerprint>", "the root key's fingerprint; needed unless the config has [trust]")
  .addOption(JSON_FLAG);

type Options = OptionsOf<typeof command, "tokenFile" | "root">;

export default withAction(command, run);

async function run(url: string | undefined, options: Options): Promise<number> {
  if (url === undefined) return printSeat(options);
  const status = await joinHub(url, { ...options, say: options.json ? tell : print });
  const { install, policy, hub, admission, warnings } = status;
  if (hub?.problem !== undefined) throw new CommandError(hub.problem, EXIT.refused);
  const team = install.team === undefined ? "" : `, in the team "${install.team}"`;
  report(
    options,
    { ...install, install, policy, hub },
    () => `Enrolled at ${hub?.url}${team}: ${describePolicy(policy)}.`,
  );
  const refusals = [admission.completion, admission.turn].flatMap((each) => (each.admitted ? [] : each.reason));
  for (const warning of new Set([...refusals, ...warnings])) tell(`Warning: ${warning}`);
  return EXIT.ok;
}

async function printSeat(options: Options): Promise<number> {
  if ((options.tokenFile ?? options.root) !== undefined)
    throw new UsageError("--token-file and --root are for joining a hub. Give its address too.");
  const { install } = await withDaemon((client) => client.status());
  report(options, { ...install, install }, () =>
    [
      "# Send this to the policy's author.",
      `# The key that verifies this install's trail: ${install.key}`,
      "[[seats]]",
      `install = "${install.id}"`,
    ].join("\n"),
  );
  return EXIT.ok;
}
