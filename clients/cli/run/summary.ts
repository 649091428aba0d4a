import type { RunTotals } from "../../../protocol/methods/run.ts";
import { firstFew } from "../../../system/text.ts";
import { count } from "../output.ts";
import { describeSpend } from "../status-text.ts";

const MOST_NAMED = 5;

/** Words what a run spent and what the policy stopped. */
export function describeTotals(totals: RunTotals): string {
  const { refused, lastRefusal, denied, secrets, hidden, files, hosts } = totals;
  return [
    `${describeSpend(totals)}; ${count(denied, "call")} denied.`,
    refused > 0 && `${count(refused, "request")} refused. ${lastRefusal}`,
    hidden > 0 && `The sandbox hid ${count(hidden, "excluded path")}.`,
    secrets.length > 0 && `Secrets withheld: ${firstFew(secrets, MOST_NAMED)}.`,
    files.length > 0 && `Text withheld from: ${firstFew(files, MOST_NAMED)}.`,
    hosts.length > 0 &&
      `Hosts refused: ${firstFew(hosts, MOST_NAMED)}. The policy's [sandbox] hosts can allow any but a provider's.`,
  ]
    .flatMap((line) => (line ? `garrison: ${line}` : []))
    .join("\n");
}
