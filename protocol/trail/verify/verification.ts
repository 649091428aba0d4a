import type { CompiledPolicy } from "../../policy/compiled.ts";
import type { VerifierKey } from "../key.ts";
import type { CheckpointFile } from "./checkpoint-file.ts";
import type { Conclusions } from "./conclusions.ts";
import type { Filter } from "./filter.ts";
import type { FilterOutcome } from "./filter-tally.ts";
import type { Period } from "./period.ts";
import type { PolicyOutcome } from "./policy-audit.ts";
import type { WalkOptions } from "./walk.ts";

/** `onLine` gets lines as the chain accepts them. Whether a checkpoint covers them is known only from the result. */
export interface VerifyOptions extends Omit<WalkOptions, "onUnverified"> {
  /** This key must have signed. It implies `covered`. */
  readonly key?: VerifierKey;
  /** This witness must have cosigned. It implies `covered`. */
  readonly witness?: VerifierKey;
  /**
   * This option requires a checkpoint over every entry read, so the lines and the result's checkpoint are a pair even
   * if the trail is live.
   */
  readonly covered?: boolean;
  /** This checkpoint is used instead of the one beside the trail. */
  readonly checkpoint?: CheckpointFile;
  readonly extends?: CheckpointFile;
  /** This works as `extends` does, and the filters see only the later entries. */
  readonly since?: CheckpointFile;
  readonly failOn?: readonly Filter[];
  readonly require?: readonly Filter[];
  /** All work must have gone to endpoints and models that this policy approves. */
  readonly policy?: CompiledPolicy;
  /** The filters and the policy judge only what took place in this period. */
  readonly period?: Period;
}

export interface CheckedCheckpoint {
  readonly origin: string;
  readonly size: number;
  /** The root is in base64. */
  readonly root: string;
  /** This is the whole signed note. */
  readonly text: string;
}

interface Outcome extends Conclusions {
  /** The code is 0, 3, 4 or 5. What would be 2 is thrown as `UsageError`. */
  readonly exitCode: number;
  /** This is the verifier key that the first entry names. */
  readonly key?: string;
  /** The checkpoint is to be believed only if `exitCode` is 0 or 5. */
  readonly checkpoint?: CheckedCheckpoint;
  readonly filters?: readonly FilterOutcome[];
  readonly policy?: PolicyOutcome;
  readonly warnings: readonly string[];
}

/** `intact` speaks of the hash chain alone; `exitCode` is the verdict. */
export type Verification =
  | (Outcome & {
      readonly intact: true;
      readonly entries: number;
      readonly chainHead: string;
      /** This says in sentences what failed, unless `exitCode` is 0. */
      readonly reason?: string;
    })
  | (Outcome & {
      readonly intact: false;
      readonly line: number;
      /** This says what is wrong with that line, as a clause that can follow a colon. */
      readonly reason: string;
    });
