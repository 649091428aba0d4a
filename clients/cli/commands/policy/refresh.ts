import { EXIT } from "../../../../system/exit.ts";
import { defineCommand, JSON_FLAG, type OptionsOf, withAction } from "../../command.ts";
import { withDaemon } from "../../daemon.ts";
import { CommandError } from "../../failure.ts";
import { report, tell } from "../../output.ts";
import { policyLabel } from "../../status-text.ts";

const command = defineCommand("poll policy_url now, or without one ask the hub", "policy refresh").addOption(JSON_FLAG);

type Options = OptionsOf<typeof command>;

export default withAction(command, run);

const EXIT_FOR = { rejected: EXIT.refused, unreachable: EXIT.malfunction, unconfigured: EXIT.unusable } as const;

async function run(options: Options): Promise<number> {
  const result = await withDaemon((client) => client.call("_garrison/policy/refresh", {}));
  if ("reason" in result) throw new CommandError(result.reason, EXIT_FOR[result.outcome]);
  report(
    options,
    result,
    () => `The policy ${policyLabel(result)} is ${result.outcome === "installed" ? "now in force" : "confirmed"}.`,
  );
  for (const warning of result.warnings) tell(`Warning: ${warning}`);
  return EXIT.ok;
}
