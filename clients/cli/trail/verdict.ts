import { describeBreak } from "../../../protocol/trail/findings.ts";
import type { Verification } from "../../../protocol/trail/verify.ts";

/** Why a trail did not verify, in sentences. */
export function describeFailure(file: string, result: Verification): string {
  return result.intact ? (result.reason ?? "") : describeBreak(file, result);
}
