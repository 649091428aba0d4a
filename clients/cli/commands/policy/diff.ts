import type { Effect } from "../../../../protocol/policy/diff/change.ts";
import { policyChanges } from "../../../../protocol/policy/diff/index.ts";
import { EXIT } from "../../../../system/exit.ts";
import { defineCommand, JSON_FLAG, type OptionsOf, withAction } from "../../command.ts";
import { report } from "../../output.ts";
import { policyFrom } from "../../policy/lookup.ts";

const command = defineCommand(
  "say what a change of policy loosens and tightens; needs no daemon",
  "policy diff old.toml new.toml",
)
  .argument("<before>", "a policy or a bundle")
  .argument("<after>", "a policy or a bundle")
  .addOption(JSON_FLAG);

type Options = OptionsOf<typeof command>;

export default withAction(command, run);

async function run(before: string, after: string, options: Options): Promise<number> {
  const changes = policyChanges(policyFrom(before).parsed, policyFrom(after).parsed);
  const texts = (wanted: Effect): string[] => changes.flatMap(({ effect, text }) => (effect === wanted ? text : []));
  const [loosens, tightens, other] = [texts("loosens"), texts("tightens"), texts("other")];
  const sections = Object.entries({ Loosens: loosens, Tightens: tightens, "Also changes": other })
    .filter(([, lines]) => lines.length > 0)
    .map(([heading, lines]) => [`${heading}:`, ...lines.map((line) => line.replace(/\s+/g, " "))].join("\n  "));
  report(options, { loosens, tightens, other }, () => sections.join("\n\n") || "Nothing loosens or tightens.");
  return EXIT.ok;
}
