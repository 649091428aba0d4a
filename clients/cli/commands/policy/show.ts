import type { ShowResult } from "../../../../protocol/methods/policy.ts";
import { hasScopes } from "../../../../protocol/policy/scopes/effective.ts";
import { EXIT } from "../../../../system/exit.ts";
import { decodeText } from "../../../../system/files/text.ts";
import { defineCommand, JSON_FLAG, type OptionsOf, withAction } from "../../command.ts";
import { withDaemon } from "../../daemon.ts";
import { report, tell } from "../../output.ts";
import { describeCircumstances, describeEffective, viewOfEffective } from "../../policy/effective-view.ts";
import {
  effectiveFor,
  type FoundPolicy,
  POLICY_FLAG,
  policyFrom,
  policyShown,
  REPOSITORY_FLAG,
  TEAM_FLAG,
} from "../../policy/lookup.ts";
import { describePolicy } from "../../status-text.ts";

const command = defineCommand("print the policy in force, as it applies here", "policy show")
  .addOption(POLICY_FLAG)
  .addOption(TEAM_FLAG)
  .addOption(REPOSITORY_FLAG)
  .option("--source", "print the file itself, even if it has teams, repositories or exceptions")
  .addOption(JSON_FLAG);

type Options = OptionsOf<typeof command, "team" | "repository">;

export default withAction(command, run);

async function run(options: Options): Promise<number> {
  if (options.policy !== undefined) {
    const whole = policyFrom(options.policy);
    return show({ whole }, { text: decodeText(whole.source, options.policy) }, options);
  }
  const shown = await withDaemon((client) => client.call("_garrison/policy/show", {}));
  if (!options.json) tell(shown.reason ?? `In force: ${describePolicy(shown)}.`);
  const found = policyShown(shown);
  if (found) return show(found, shown, options);
  if (options.json) report(options, shown, () => "");
  return EXIT.refused;
}

/** A file's text goes to stdout alone, so that it can be saved and edited. */
async function show(found: FoundPolicy, shown: Partial<ShowResult>, options: Options): Promise<number> {
  const here = await effectiveFor(found, options);
  const effective = viewOfEffective(here);
  const { exceptions, extraUsd } = here.policy.scope;
  const asWritten = options.source || !(hasScopes(found.whole.parsed) || exceptions.length > 0 || extraUsd);
  if (!options.json && !asWritten)
    tell(`${describeCircumstances(here.policy)} Its other keys are the same for all; --source prints the file.`);
  report(options, { ...shown, effective }, () =>
    asWritten ? (shown.text ?? "").replace(/\r?\n$/, "") : describeEffective(effective),
  );
  return EXIT.ok;
}
