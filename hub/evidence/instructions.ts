import { fingerprintOf } from "../../protocol/hub/signed.ts";
import { count, shellWord } from "../../system/text.ts";
import type { Hub } from "../hub.ts";
import type { Contents } from "./contents.ts";

export interface TrailCheck {
  readonly file: string;
  readonly key: string;
  /** This is missing for the hub's log, and where the key that cosigned has been retired. */
  readonly witness: string | undefined;
  readonly isLog: boolean;
}

export interface PolicyCheck {
  readonly stem: string;
  readonly checksum: string;
  /** These are the files of the roots' keys. There are none if the root that signed has been retired. */
  readonly roots: readonly string[];
}

const PREAMBLE = `#!/bin/sh
# This verifies the evidence beside it, with no hub and no network. It stops at the first failure.
set -eu
cd "$(dirname "$0")"

has_checksum() {
  garrison policy check "$1" --json | grep -q "^  \\"checksum\\": \\"$2\\"" && return
  echo "$1 is not the policy that was published." >&2
  exit 1
}
`;

export function verifyScript(trails: readonly TrailCheck[], policies: readonly PolicyCheck[]): string {
  const trailLines = trails.flatMap(({ file, key, witness, isLog }) => [
    ...(witness || isLog
      ? []
      : [warning(`The witness key of ${file} was retired, so its cosignature is not checked.`)]),
    `garrison trail verify ${file} --key=${shellWord(key)}${witness ? ` --witness=${shellWord(witness)}` : ""}`,
  ]);
  const policyLines = policies.flatMap(({ stem, checksum, roots }) => [
    roots.length > 0
      ? `garrison policy check ${stem}.bundle ${roots.map((file) => `--key ${file}`).join(" ")}`
      : warning(`The root key of ${stem}.bundle was retired, so its signature is not checked.`),
    `has_checksum ${stem}.bundle ${checksum}`,
    `has_checksum ${stem}.toml ${checksum}`,
  ]);
  const verified = `Verified ${count(trails.length, "trail")} and ${count(policies.length, "policy", "policies")}.`;
  return [PREAMBLE, ...trailLines, "", ...policyLines, "", `echo ${shellWord(verified)}`, ""].join("\n");
}

function warning(text: string): string {
  return `echo ${shellWord(`Warning: ${text}`)} >&2`;
}

export function readme({ config, keys, generated }: Hub, { from, to }: Contents): string {
  const { witnessKeys, logKey } = keys.texts();
  return `Evidence from ${config.url}, from ${from} to ${to} (UTC)
${generated ? "\nThis comes from a demo. Its fleet is generated, and none of this work took place.\n" : ""}
To verify it, install Garrison, read verify.sh, and run this. It needs no hub and no network.

  sh verify.sh

That proves something only if the keys in verify.sh and keys/ are the real ones. Compare them with those that you were
given by another way than the hub. The hub says that they are:

${[
  ...config.roots.map((key) => `  Root         ${fingerprintOf(key)}`),
  ...witnessKeys.map((key) => `  Witness key  ${key}`),
  `  Log key      ${logKey}`,
].join("\n")}

installs/     Each trail that has an entry in the period, with the checkpoint that the install signed and the hub
              cosigned. A trail verifies only from its start, so it comes whole. An install that is marked as forked or
              rolled back also has the checkpoints that disagree; its trail here is the one that the hub saw first.
hub-log/      The hub's own log. Its entry for this download says how many trails installs/ holds.
policies/     Every policy that was published by the end of the period, as its signed bundle and as text.
installs.csv  Whose each trail is. These names are not signed.

To read the period in one trail:

  garrison trail show FILE --from ${from}T00:00:00Z --to ${to}T23:59:59.999Z
`;
}
