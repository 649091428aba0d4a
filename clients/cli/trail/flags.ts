import { existsSync } from "node:fs";
import { type KeyType, parseVerifierKey, type VerifierKey } from "../../../protocol/trail/key.ts";
import type { Period } from "../../../protocol/trail/verify/period.ts";
import { UsageError } from "../../../system/exit.ts";
import { decodeText, readBounded } from "../../../system/files/text.ts";
import { parseRange } from "./time-range.ts";

const KEY_FLAGS = {
  trail: {
    flag: "--key",
    hint: "One looks like garrison/<install>/1+<8 hex digits>+<base64>, and `garrison enrol` prints it.",
  },
  witness: { flag: "--witness", hint: "It must be a witness's key, as `garrison hub init` prints it." },
} as const;

/**
 * Reads a flag that may be given once. A second use would otherwise replace the first in silence, and turn a check off.
 */
export function single<Value>(
  flag: string,
  given: readonly string[] | undefined,
  read: (text: string) => Value,
): Value | undefined {
  const [first, second] = given ?? [];
  if (second !== undefined) throw new UsageError(`Give ${flag} once.`);
  if (first === "") throw new UsageError(`${flag} is empty. If it comes from a variable, check that it is set.`);
  return first === undefined ? undefined : read(first);
}

/** Reads a verifier key, given as itself or as the path of a file that holds it. */
export function readVerifierKey(given: string, type: KeyType = "trail"): VerifierKey {
  const literal = parseVerifierKey(given.trim(), type);
  if (literal) return literal;
  const isFile = existsSync(given);
  const key = isFile ? parseVerifierKey(decodeText(readBounded(given), given).trim(), type) : undefined;
  if (key) return key;
  // What was given is not repeated, since it may be a private key.
  const { flag, hint } = KEY_FLAGS[type];
  throw new UsageError(
    `${isFile ? `${given} does not hold a verifier key` : `${flag} is neither a verifier key nor a file`}. ${hint}`,
  );
}

/** Reads `--from` and `--to`. */
export function readPeriod({ from, to }: { readonly from?: string[]; readonly to?: string[] }): Period | undefined {
  return parseRange({ from: single("--from", from, String), to: single("--to", to, String) }, Date.now());
}
