import type { Provider } from "../../protocol/config/provider.ts";
import type { CompiledPolicy } from "../../protocol/policy/compiled.ts";
import { priceInDollars } from "../../protocol/policy/endpoints.ts";
import type { Endpoint } from "../../protocol/policy/schema.ts";
import type { WorkKind } from "../../protocol/rpc/errors.ts";
import { totalTokens, type Usage } from "../conversation/usage.ts";
import type { CompletionMark } from "../store/completion-totals.ts";
import type { Charge } from "../store/spend.ts";

interface Billing {
  /** This says whether the spend counts against `tokens_per_session`. */
  readonly perSession: boolean;
  /**
   * This says whether the store gets every reservation and cost at once, because a reply or the trail gives that cost.
   */
  readonly durable: boolean;
}

export const BILLING: Record<WorkKind, Billing> = {
  turn: { perSession: true, durable: true },
  completion: { perSession: false, durable: false },
  gateway: { perSession: true, durable: true },
};

/** A spender says who would spend, where, and under which policy. */
export interface Spender {
  readonly kind: WorkKind;
  readonly policy: CompiledPolicy | undefined;
  readonly provider: Provider;
  readonly session: { readonly id: string } | undefined;
  /** This is the other tool that would spend, through the gateway. */
  readonly agent?: string;
  readonly turnId?: string | undefined;
}

/** Only `builtin` has no endpoint, and it sends nothing. A provider that is not approved has no price, so it is never free. */
export function endpointOf({ policy, provider }: Spender): Endpoint | undefined {
  const approval = policy?.approval(provider);
  if (!approval?.approved) throw new Error("Spend was asked for at a provider that is not approved.");
  return approval.endpoint;
}

export function billedSession({ kind, session }: Spender): string | null {
  return BILLING[kind].perSession ? (session?.id ?? null) : null;
}

export function dayOf(time: number): string {
  return new Date(time).toISOString().slice(0, 10);
}

export function charge(
  spender: Spender,
  endpoint: Endpoint,
  day: string,
  usage: Usage,
  completion: CompletionMark | undefined,
): Charge {
  const { kind, provider } = spender;
  return {
    day,
    model: provider.type === "builtin" ? provider.type : provider.model,
    work: kind,
    agent: spender.agent ?? "",
    metered: endpoint.metered,
    requests: 1,
    inputTokens: usage.input,
    outputTokens: usage.output,
    cacheReadTokens: usage.cacheRead ?? 0,
    cacheWriteTokens: usage.cacheWrite ?? 0,
    unpricedRequests: endpoint.usd_per_million ? 0 : 1,
    estimatedTokens: usage.estimated ? totalTokens(usage) : 0,
    usd: priceInDollars(endpoint, usage),
    sessionId: billedSession(spender),
    turnId: spender.turnId,
    completion,
  };
}
