import { looksLikeBundle, openBundle, readEnvelope } from "../../../../protocol/policy/bundle.ts";
import { checkPolicy } from "../../../../protocol/policy/checked.ts";
import { EXIT, UsageError } from "../../../../system/exit.ts";
import { readKey } from "../../../../system/files/keys.ts";
import { readBounded } from "../../../../system/files/text.ts";
import { defineCommand, JSON_FLAG, type OptionsOf, repeatable, withAction } from "../../command.ts";
import { CommandError } from "../../failure.ts";
import { report, tell } from "../../output.ts";
import { policyLabel } from "../../status-text.ts";

const command = defineCommand(
  "validate a policy or a bundle, and run its examples; needs no daemon",
  "policy check policy.toml",
)
  .argument("<file>")
  .option("--key <file>", "also verify the bundle's signature with this public key; repeats", repeatable)
  .addOption(JSON_FLAG);

type Options = OptionsOf<typeof command>;

export default withAction(command, run);

async function run(fileName: string, options: Options): Promise<number> {
  const bytes = readBounded(fileName);
  const bundled = looksLikeBundle(bytes) || options.key !== undefined;
  const checked = checkPolicy(bundled ? payloadOf(bytes, options.key) : bytes, fileName);
  const signature = !bundled ? "none" : options.key ? "verified" : "unchecked";
  const note = {
    none: "",
    verified: " Its signature is good.",
    unchecked: " Its signature was not checked; give --key.",
  }[signature];
  report(options, { valid: true, signature, ...checked }, () => `The policy ${policyLabel(checked)} is valid.${note}`);
  for (const warning of checked.warnings) tell(`Warning: ${warning}`);
  return EXIT.ok;
}

function payloadOf(bundle: Buffer, keyFiles: readonly string[] | undefined): Buffer {
  const keys = keyFiles?.map((path) => readKey(path, "public", "Give the .pub file."));
  try {
    return keys ? openBundle(bundle, keys) : readEnvelope(bundle).payload;
  } catch (error) {
    throw error instanceof UsageError ? new CommandError(error.message, EXIT.refused) : error;
  }
}
