import type { Provider } from "../../protocol/provider.ts";
import type { GateName, Refusal } from "../../protocol/rpc/errors.ts";
import type { Session } from "../conversation/session.ts";

interface AnyWork {
  /** Absent when status asks what would happen. */
  readonly session: Session | undefined;
  readonly provider: Provider;
  /** The size of the user's text that would be sent. */
  readonly promptBytes: number;
}

export interface TurnWork extends AnyWork {
  readonly kind: "turn";
  readonly turnId: string | undefined;
}

export interface CompletionWork extends AnyWork {
  readonly kind: "completion";
}

export type Work = TurnWork | CompletionWork;
export type WorkKind = Work["kind"];

export type Objection = Omit<Refusal, "gate">;

/** An objection, or `PASS`. */
export type Verdict = Objection | typeof PASS;
export const PASS = "pass";

/**
 * Decides, and does nothing else: admission seals and reserves. Throwing or overrunning is a refusal.
 * For a completion it answers from memory, and so without a promise unless something is wrong.
 */
export type Judge<Judged extends Work> = (work: Judged) => Verdict | Promise<Verdict>;

/** Says why a gate has nothing to judge in a kind of work. */
export interface Waiver {
  readonly waived: string;
}

/** A record over every kind of work, so a gate that leaves one out does not compile. */
export type Gate = { readonly name: GateName } & {
  readonly [Kind in WorkKind]: Judge<Extract<Work, { kind: Kind }>> | Waiver;
};
