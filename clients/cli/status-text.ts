import type { RunTotals, RunView } from "../../protocol/methods/run.ts";
import type {
  BudgetStatus,
  CapStatus,
  GatewayStatus,
  PolicyIdentity,
  PolicyStatus,
} from "../../protocol/methods/status.ts";
import { dollars, grouped } from "../../system/text.ts";
import { count } from "./output.ts";

export { dollars };

export function policyLabel({ name, version, checksum }: PolicyIdentity): string {
  return `"${name}" version ${version} (${checksum.slice(0, 12)})`;
}

export function describePolicy({ governance, inForce }: PolicyStatus): string {
  if (!inForce) return `${governance.state}, none in force`;
  const builtin = "the built-in policy, which approves the configured providers";
  return `${governance.state}, ${inForce.origin === "builtin" ? builtin : policyLabel(inForce)}`;
}

export function describeCap({ spent, held, cap }: CapStatus, format: (amount: number) => string): string {
  return `${format(spent)}${cap === null ? "" : ` of ${format(cap)}`}${held > 0 ? ` (and ${format(held)} held)` : ""}`;
}

export function describeBudget({ mode, tokensToday, usdThisMonth }: BudgetStatus): string {
  const note = mode === "observe" ? "; observed, not enforced" : "";
  return `${describeCap(tokensToday, grouped)} tokens today, ${describeCap(usdThisMonth, dollars)} this month${note}`;
}

/** A daemon of version 0.1.0 reports no gateway. */
export function describeGateway(gateway: GatewayStatus | undefined): string {
  if (!gateway || gateway.keys === 0) return "no keys; `garrison gateway key` lets another tool in";
  const { url = "not listening", keys, requests, refused, open, dialects, admission } = gateway;
  const summary = `${url}, ${count(keys, "key")}, ${count(requests, "request")} (${refused} refused, ${open} open)`;
  if (!admission.admitted) return `${summary}. Requests are refused. ${admission.reason}`;
  return `${summary}; ${dialects.length > 0 ? `relays ${dialects.join(", ")}` : "no provider has a server, so add one to garrison.toml"}`;
}

export function describeSpend({ requests, tokens, usd }: RunTotals): string {
  return [count(requests, "request"), count(tokens, "token"), usd === 0 && tokens > 0 ? "no price" : dollars(usd)].join(
    ", ",
  );
}

export function describeRun({ agent, cwd, pid, sandboxed, hooked, totals }: RunView): string {
  const lacks = [...(sandboxed ? [] : ["no sandbox"]), ...(hooked ? [] : ["no hook"])];
  return `${agent} in ${cwd} (${[`pid ${pid}`, ...lacks].join(", ")}): ${describeSpend(totals)}`;
}
