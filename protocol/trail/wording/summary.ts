import { count, dollars, grouped } from "../../../system/text.ts";
import type { Entry } from "../entries.ts";
import { after, amountOf, because, oneLine, textOf, without, words } from "./fields.ts";
import { HUB_SUMMARISERS } from "./hub.ts";

export const CHAIN_FIELDS: readonly string[] = ["seq", "time", "kind", "prev", "hash"];

type Summariser = (entry: Entry) => string;

const WITHHELD: ReadonlyMap<unknown, string> = new Map([
  ["copy", "excluded text withheld"],
  ["provider_tool", "provider's tool removed"],
]);

const SUMMARISERS: ReadonlyMap<unknown, Summariser> = new Map<unknown, Summariser>([
  ["index_incomplete", (entry) => because(words("index incomplete", after("in", entry.project)), entry.reason)],
  ["genesis", (entry) => because(words("trail begun", after("by", originOf(entry))), entry.reason)],
  [
    "refusal",
    (entry) =>
      because(words(entry.work, "refused", after("as", entry.decision), after("by", entry.rule)), entry.reason),
  ],
  [
    "observed",
    (entry) => because(words(entry.work, "would be refused", after("by", entry.rule ?? entry.gate)), entry.reason),
  ],
  ["turn_started", (entry) => words("started", after("with", entry.model), repositoryOf(entry))],
  [
    "withheld",
    (entry) => because(words(WITHHELD.get(entry.what) ?? "attachment left out", after("by", entry.rule)), entry.reason),
  ],
  ["turn", describeTurn],
  ["request", (entry) => words(entry.agent, "asked", entry.model, after("at", entry.endpoint))],
  ["request_result", (entry) => words(entry.agent, describeTurn(entry))],
  ["spend", describeTotals],
  [
    "commit",
    (entry) =>
      words(
        entry.agent,
        entry.replayed === true ? "replayed" : "made",
        textOf(entry.commit).slice(0, 12),
        after("in", entry.repository),
      ),
  ],
  [
    "erased",
    (entry) =>
      words(
        entry.what === "agent_state" ? words("old state", after("of", entry.agent)) : words("session", entry.session),
        "erased",
        after("by", entry.by),
      ),
  ],
  ["gateway_key", (entry) => words("key", entry.key, entry.action, after("for", entry.agent))],
  [
    "tool",
    (entry) =>
      because(
        words(entry.agent, entry.tool, entry.decision, after("by", entry.decidedBy), entry.rule),
        entry.command ?? entry.paths,
      ),
  ],
  ["tool_result", describeToolResult],
  [
    "mcp_server",
    (entry) =>
      words(
        "MCP server",
        entry.name,
        entry.decision === "deny" ? "kept from starting" : entry.decision,
        after("by", entry.rule),
      ),
  ],
  [
    "routes",
    (entry) => (entry.action === "local" ? "routes switched off: the session uses local tools" : listFields(entry)),
  ],
  ["policy", describePolicyChange],
  ...HUB_SUMMARISERS,
]);

/**
 * Summarises an entry in one safe line of at most `limit` characters. A kind with no summariser of its own lists its
 * fields.
 */
export function summarise(entry: Entry, limit: number): string {
  return oneLine((SUMMARISERS.get(entry.kind) ?? listFields)(entry), limit);
}

/** Returns the name of the key in a genesis entry. */
export function originOf(genesis: Entry): string {
  return textOf(genesis.key).split("+", 1)[0] ?? "";
}

function describeTurn(entry: Entry): string {
  const tokens = `${entry.estimated === true ? "about " : ""}${grouped(Math.round(amountOf(entry.tokens)))} tokens`;
  const parts = [entry.outcome, entry.model ?? entry.provider, tokens, dollars(amountOf(entry.usd))];
  return words(parts.map(textOf).filter(Boolean).join(", "), repositoryOf(entry));
}

function describeTotals(entry: Entry): string {
  const completions = count(amountOf(entry.requests), "completion");
  return words(
    describeTurn({ ...entry, outcome: completions }),
    after("in", entry.remote),
    after("since", entry.since),
  );
}

function describeToolResult({ tool, outcome, rule, exitCode, resultBytes, ms }: Entry): string {
  const measure = (value: unknown, unit: string): string =>
    typeof value === "number" ? `${grouped(Math.round(amountOf(value)))} ${unit}` : "";
  const parts = [
    words(tool, outcome, after("by", rule)),
    after("exit code", exitCode),
    measure(resultBytes, "bytes"),
    measure(ms, "ms"),
  ];
  return parts.filter(Boolean).join(", ");
}

function describePolicyChange({ action, name, version, checksum, via, reason }: Entry): string {
  const digest = textOf(checksum).slice(0, 12);
  return because(words(action, name, after("version", version), digest && `(${digest})`, after("via", via)), reason);
}

function listFields(entry: Entry): string {
  return Object.entries(without(entry, CHAIN_FIELDS))
    .map(([name, value]) => `${name}=${textOf(value)}`)
    .join(" ");
}

function repositoryOf({ repository, commit }: Entry): string {
  return words(after("in", repository), after("at", textOf(commit).slice(0, 8)));
}
