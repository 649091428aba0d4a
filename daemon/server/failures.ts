import { CODE, DECISION_CODE, type Refusal, RpcError } from "../../protocol/rpc/errors.ts";
import { type Log, logBug } from "../../system/log.ts";
import { upgradeWarning } from "../../system/upgrade.ts";
import { Refused } from "../admission/admission.ts";
import { storeRefusal } from "../admission/gates/session-keeper.ts";
import { ModelFailure } from "../conversation/failure.ts";
import { StoreUnavailable } from "../store/database.ts";

/** An expected failure gets its code. Anything else is a bug, and the client gets only a reference to the log. */
export function toRpcError(error: unknown, method: string, signal: AbortSignal, log: Log): Error {
  if (error instanceof RpcError) return error;
  if (error instanceof Refused) return refusalError(error.refusal);
  if (error instanceof StoreUnavailable) return refusalError({ gate: "session_keeper", ...storeRefusal(error) });
  if (error instanceof ModelFailure) {
    const reason = error.explanation;
    return new RpcError(CODE.turnFailed, reason, { reason, retryable: error.details.retryable });
  }
  if (signal.aborted && error === signal.reason) return new RpcError(CODE.cancelled, "The request was cancelled.");
  const reference = logBug(log, error, method);
  const message = upgradeWarning() ?? `Garrison failed; the log has the details under reference ${reference}.`;
  return new RpcError(CODE.internal, message, { reference });
}

function refusalError({ decision, gate, reason }: Refusal): Error {
  return new RpcError(DECISION_CODE[decision], reason, { decision, gate, reason });
}
