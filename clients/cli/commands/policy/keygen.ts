import { generateKeyPairSync } from "node:crypto";
import { existsSync } from "node:fs";
import { fingerprintOf } from "../../../../protocol/hub/signed.ts";
import { keyId } from "../../../../protocol/policy/bundle.ts";
import { EXIT, UsageError } from "../../../../system/exit.ts";
import { defineCommand, JSON_FLAG, type OptionsOf, withAction } from "../../command.ts";
import { writeNew } from "../../files.ts";
import { report } from "../../output.ts";

const command = defineCommand("write NAME.key and NAME.pub, for signing bundles", "policy keygen --out acme")
  .requiredOption("--out <name>", "the files' name, without an extension")
  .addOption(JSON_FLAG);

type Options = OptionsOf<typeof command>;

export default withAction(command, run);

async function run(options: Options): Promise<number> {
  const files = { privateKey: `${options.out}.key`, publicKey: `${options.out}.pub` };
  const { privateKey, publicKey } = generateKeyPairSync("ed25519");
  const written =
    !existsSync(files.publicKey) &&
    writeNew(files.privateKey, privateKey.export({ type: "pkcs8", format: "pem" }), 0o600) &&
    writeNew(files.publicKey, publicKey.export({ type: "spki", format: "pem" }), 0o644);
  if (!written)
    throw new UsageError(
      `${files.privateKey} or ${files.publicKey} exists, and a key is never overwritten. Choose another name.`,
    );
  const fingerprint = fingerprintOf(publicKey);
  report(options, { ...files, keyId: keyId(publicKey), fingerprint }, () =>
    [
      `Wrote ${files.privateKey}, which signs bundles. Keep it secret.`,
      `Wrote ${files.publicKey}, which each install lists under [trust].`,
      `Its fingerprint, for \`garrison enrol URL --root\`, is ${fingerprint}`,
    ].join("\n"),
  );
  return EXIT.ok;
}
