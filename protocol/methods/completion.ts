import * as z from "zod";
import type { Decision } from "../rpc/errors.ts";
import { method } from "./method.ts";

export type Outcome = "served" | "cached" | "empty" | "refused" | "dropped" | "timed_out" | "cancelled" | "failed";

export interface CompleteResult {
  readonly completion: string;
  readonly _meta: {
    readonly garrison: {
      readonly outcome: Outcome;
      /** Each sentence names an excluded file whose text was withheld for the first time in this session. */
      readonly withheld?: readonly string[];
      /** This is set when another provider stood in for the default, which a team or a repository rules out. */
      readonly provider?: string;
      /** This sentence says so, once in each session. */
      readonly notice?: string;
      readonly decision?: Decision;
      readonly reason?: string;
    };
  };
}

export const complete = method(
  "_garrison/complete",
  z.object({
    sessionId: z.string(),
    prefix: z.string(),
    suffix: z.string(),
    uri: z.string().max(16_384).nullish(),
    languageId: z.string().max(100).nullish(),
  }),
).returns<CompleteResult>();

export const checkDocument = method(
  "_garrison/complete/check",
  z.object({ sessionId: z.string(), uri: z.string().max(16_384) }),
).returns<{
  /** This says why the document's path would have its completions refused. It is absent if it would not. */
  readonly reason?: string | undefined;
}>();

export type CompleteParams = z.output<typeof complete.params>;
