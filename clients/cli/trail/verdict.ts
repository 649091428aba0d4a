import type { Verification } from "../../../protocol/trail/verify.ts";

export function describeBreak(file: string, { line, reason }: { line: number; reason: string }): string {
  return `The chain is broken at line ${line} of ${file}: ${reason}.`;
}

/** Why a trail did not verify, in sentences. */
export function describeFailure(file: string, result: Verification): string {
  return result.intact ? (result.reason ?? "") : describeBreak(file, result);
}
