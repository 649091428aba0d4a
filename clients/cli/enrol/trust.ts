import { existsSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { stringify } from "smol-toml";
import type { Trust } from "../../../protocol/config/load.ts";
import { makePrivateFolder } from "../../../protocol/config/paths.ts";
import { fingerprintOf, keyFromText } from "../../../protocol/hub/signed.ts";
import type { HubAbout } from "../../../protocol/methods/hub.ts";
import { attempt } from "../../../system/errors.ts";
import { EXIT, UsageError } from "../../../system/exit.ts";
import { readKey } from "../../../system/files/keys.ts";
import { decodeText, readBounded } from "../../../system/files/text.ts";
import { CommandError } from "../failure.ts";
import { cannotWrite, writeAtomically } from "../files.ts";

const NOT_SENT = "No token or sign-in was used.";

/** Reads a fingerprint, however it was pasted. */
export function parseFingerprint(text: string): string {
  const plain = text.replace(/[\s:]/g, "").toLowerCase();
  if (/^[0-9a-f]{64}$/.test(plain)) return plain;
  throw new UsageError(
    "--root takes the root key's fingerprint: the 64 hex digits that `garrison policy keygen` prints.",
  );
}

/** Throws unless the hub serves a policy that the config's `[trust]` would take, under the fingerprint if one is given. */
export function checkAgainstTrust(about: HubAbout, trust: Trust, fingerprint: string | undefined): void {
  const trusted = trust.keys.flatMap((path) => attempt(() => fingerprintOf(readKey(path, "public", ""))) ?? []);
  const shared = about.roots.map((root) => fingerprintOf(keyFromText(root))).filter((each) => trusted.includes(each));
  if (shared.length === 0)
    throw refusal(
      "The hub's root key is none of the keys under [trust] in the config. Check the address, or correct [trust].",
    );
  if (fingerprint !== undefined && !shared.includes(fingerprint))
    throw refusal(
      "The root key that the hub and [trust] share does not have that fingerprint. Check it with the policy's author.",
    );
  if (trust.name !== undefined && trust.name !== about.policyName)
    throw refusal(
      `The hub's policy is "${about.policyName}", and [trust] takes only "${trust.name}". Check the address.`,
    );
}

/** Writes the hub's root key that has this fingerprint beside the config, and returns the file's name. */
export function saveRoot(about: HubAbout, fingerprint: string, configPath: string): string {
  const root = about.roots.map(keyFromText).find((key) => fingerprintOf(key) === fingerprint);
  if (!root)
    throw refusal(
      "The hub has no root key with that fingerprint. Check the address, and the fingerprint with the policy's author.",
    );
  const path = join(dirname(configPath), `root-${fingerprint.slice(0, 16)}.pub`);
  makePrivateFolder(dirname(path));
  writeAtomically(path, root.export({ type: "spki", format: "pem" }));
  return basename(path);
}

/** Adds `[trust]` to the end of the user's config. It writes in place, so that a link and the file's mode stay. */
export function addTrust(configPath: string, keyFile: string, name: string): void {
  const text = existsSync(configPath) ? decodeText(readBounded(configPath), configPath) : "";
  const table = stringify({ trust: { keys: [keyFile], name } }).trimEnd();
  try {
    writeFileSync(configPath, `${text.trim() === "" ? "" : `${text.trimEnd()}\n\n`}${table}\n`, {
      mode: 0o600,
      flush: true,
    });
  } catch (error) {
    throw new UsageError(
      `${cannotWrite(configPath, error).message} Add this to it, and run the command again:\n\n${table}`,
    );
  }
}

function refusal(reason: string): CommandError {
  return new CommandError(`${reason} ${NOT_SENT}`, EXIT.refused);
}
