import { signBundle } from "../../../../protocol/policy/bundle.ts";
import { checkPolicy } from "../../../../protocol/policy/checked.ts";
import { EXIT, UsageError } from "../../../../system/exit.ts";
import { readKey } from "../../../../system/files/keys.ts";
import { MAX_FILE_BYTES, readBounded } from "../../../../system/files/text.ts";
import { defineCommand, JSON_FLAG, type OptionsOf, repeatable, withAction } from "../../command.ts";
import { refuseToOverwrite, writeAtomically } from "../../files.ts";
import { report, tell } from "../../output.ts";
import { policyLabel } from "../../status-text.ts";

const command = defineCommand(
  "validate a policy, and sign it into a bundle",
  "policy sign policy.toml --key acme.key --out bundle.json",
)
  .argument("<file>")
  .requiredOption("--key <file>", "the private key; repeat it to sign with several", repeatable)
  .requiredOption("--out <bundle>", "the file to write")
  .addOption(JSON_FLAG);

type Options = OptionsOf<typeof command>;

export default withAction(command, run);

async function run(fileName: string, options: Options): Promise<number> {
  const source = readBounded(fileName);
  const checked = checkPolicy(source, fileName);
  const keys = options.key.map((path) => readKey(path, "private", "Give the .key file from `garrison policy keygen`."));
  const bundle = signBundle(source, keys);
  if (bundle.length > MAX_FILE_BYTES)
    throw new UsageError("The bundle would pass the limit of 4 MiB. Keep the policy under 3 MiB.");
  refuseToOverwrite(options.out, [fileName, ...options.key]);
  writeAtomically(options.out, bundle);
  report(options, { bundle: options.out, ...checked }, () => `Signed ${policyLabel(checked)} into ${options.out}.`);
  for (const warning of checked.warnings) tell(`Warning: ${warning}`);
  return EXIT.ok;
}
