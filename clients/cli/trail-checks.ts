import { existsSync } from "node:fs";
import { Unusable } from "../../protocol/exit.ts";
import { decodeText, readBounded } from "../../protocol/files/text.ts";
import type { Findings } from "../../protocol/trail/findings.ts";
import { parseVerifierKey, type VerifierKey } from "../../protocol/trail/key.ts";
import type { Progress } from "../../protocol/trail/reader.ts";

const REDRAW_MS = 100;
const CLEAR_LINE = "\r\x1b[K";

/** A second use of a flag would otherwise replace the first in silence, and turn a check off. */
export function single<Value>(
  flag: string,
  given: readonly string[] | undefined,
  read: (text: string) => Value,
): Value | undefined {
  const [first, second] = given ?? [];
  if (second !== undefined) throw new Unusable(`Give ${flag} once.`);
  if (first === "") throw new Unusable(`${flag} is empty. If it comes from a variable, check that it is set.`);
  return first === undefined ? undefined : read(first);
}

/** A verifier key, or the path of a file that holds one. */
export function readVerifierKey(given: string): VerifierKey {
  const literal = parseVerifierKey(given.trim());
  if (literal) return literal;
  const isFile = existsSync(given);
  const key = isFile ? parseVerifierKey(decodeText(readBounded(given), given).trim()) : undefined;
  if (key) return key;
  // What was given is not repeated, since it may be a private key.
  throw new Unusable(
    `${isFile ? `${given} does not hold a verifier key` : "--key is neither a verifier key nor a file"}. ` +
      "One looks like garrison/<install>/1+<8 hex digits>+<base64>, and `garrison enrol` prints it.",
  );
}

export function describeFindings({ proved, unproved }: Findings): string[] {
  const section = (heading: string, items: readonly string[]): string[] =>
    items.length > 0 ? ["", heading, ...items.map((item) => `  ${item}`)] : [];
  return [...section("Proved:", proved), ...section("Not checked:", unproved)];
}

/** Runs `work` with a progress line on stderr, if that is a terminal. */
export async function withProgress<Result>(work: (onProgress?: Progress) => Promise<Result>): Promise<Result> {
  if (!process.stderr.isTTY || process.env.TERM === "dumb") return work();
  let drawnAt: number | undefined;
  const megabytes = (bytes: number): string => `${Math.round(bytes / 1e6)} MB`;
  try {
    return await work((read, total) => {
      if (drawnAt !== undefined && performance.now() - drawnAt < REDRAW_MS) return;
      drawnAt = performance.now();
      const share = total ? `${Math.floor((read / total) * 100)}% of ${megabytes(total)}` : megabytes(read);
      process.stderr.write(`${CLEAR_LINE}Verifying: ${share}`);
    });
  } finally {
    if (drawnAt !== undefined) process.stderr.write(CLEAR_LINE);
  }
}
