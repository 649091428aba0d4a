import { count, dollars } from "../../../system/text.ts";
import type { Entry } from "../entries.ts";
import { after, amountOf, because, oneLine, textOf, words } from "./fields.ts";
import { summarise } from "./summary.ts";

const LIMIT = 400;

const WORK: ReadonlyMap<unknown, string> = new Map([
  ["turn", "a turn"],
  ["completion", "a completion"],
  ["gateway", "a request"],
]);

const DECISIONS: ReadonlyMap<unknown, string> = new Map([
  ["allow", "was allowed"],
  ["deny", "was denied"],
  ["ask", "was put to the user"],
  ["invalid", "could not be understood"],
  ["redirect", "was redirected"],
  ["held", "was held back"],
  ["unjudged", "was not judged"],
]);

const DECIDERS: ReadonlyMap<unknown, string> = new Map([
  ["user", "by the user"],
  ["grant", "by an earlier approval"],
  ["default", "by default"],
  ["timeout", "since nobody answered"],
  ["disconnect", "since the client left"],
  ["unattended", "with nobody to ask"],
  ["agent", "by the agent"],
  ["mode", "since the session only reads"],
]);

const ENDINGS: ReadonlyMap<unknown, string> = new Map([
  ["end_turn", "finished"],
  ["ok", "finished"],
  ["max_tokens", "reached its limit of tokens"],
  ["max_turn_requests", "reached its limit of steps"],
  ["refusal", "was declined by the model"],
  ["refused", "was refused"],
  ["cancelled", "was cancelled"],
  ["abandoned", "was abandoned"],
]);

const workOf = ({ work, agent }: Entry): string => words(WORK.get(work) ?? "work", after("from", agent));
const callOf = ({ tool, agent }: Entry): string => words("a call", after("to", tool), after("from", agent));
const endOf = ({ outcome }: Entry): unknown => ENDINGS.get(outcome) ?? outcome;
const placeOf = ({ remote, repository }: Entry): string => after("in", remote ?? repository);
const costOf = ({ estimated, tokens, usd }: Entry): string =>
  words(estimated === true ? "about" : "", count(Math.round(amountOf(tokens)), "token"), "for", dollars(amountOf(usd)));

/** A summary stands beside its kind in a table. The summaries of these kinds say too little without it. */
const SENTENCES: ReadonlyMap<unknown, (entry: Entry) => string> = new Map<unknown, (entry: Entry) => string>([
  ["refusal", (e) => because(words(workOf(e), "was refused", after("by", e.rule ?? e.gate)), e.reason)],
  [
    "observed",
    (e) => because(words(e.tool ? callOf(e) : workOf(e), "would have been stopped", after("by", e.rule)), e.reason),
  ],
  ["turn_started", (e) => words("a turn started", after("with", e.model), placeOf(e))],
  ["turn", (e) => because(words("a turn", after("with", e.model), endOf(e), placeOf(e)), costOf(e))],
  ["request", (e) => words("a request", after("from", e.agent), "went to", e.model ?? e.provider, placeOf(e))],
  [
    "request_result",
    (e) => because(words("a request", after("from", e.agent), after("to", e.model), endOf(e), placeOf(e)), costOf(e)),
  ],
  [
    "spend",
    (e) => words(count(amountOf(e.requests), "completion"), after("by", e.model), placeOf(e), "took", costOf(e)),
  ],
  [
    "tool",
    (e) =>
      because(
        words(callOf(e), DECISIONS.get(e.decision) ?? e.decision, DECIDERS.get(e.decidedBy) ?? after("by", e.rule)),
        e.command ?? (Array.isArray(e.paths) ? e.paths.map(textOf).join(", ") : e.paths),
      ),
  ],
  ["tool_result", (e) => words(callOf(e), endOf(e), after("by", e.rule), after("with exit code", e.exitCode))],
  ["commit", (e) => words("the agent", summarise(e, LIMIT))],
  ["run", (e) => words("the agent", e.agent, "started", e.sandboxed === true ? "in the sandbox" : "with no sandbox")],
  ["run_result", (e) => words("the agent", e.agent, "ended", after("with exit code", e.exitCode))],
  ["host_refused", (e) => words("the agent", e.agent, "was kept from reaching", e.host)],
  ["directive", (e) => words("a turn's commitments were", textOf(e.outcome).replace("_", " "))],
  [
    "recovery",
    (e) => because(words("the trail went on after a fault", `(${textOf(e.event).replace("_", " ")})`), e.cause),
  ],
  ["policy", (e) => because(words("the policy", e.name, after("version", e.version), "was", e.action), e.reason)],
  ["genesis", (e) => because("a new trail began", e.reason)],
]);

/** Words an entry as one safe line that stands alone. */
export function sentenceOf(entry: Entry): string {
  const line = oneLine(SENTENCES.get(entry.kind)?.(entry) ?? summarise(entry, LIMIT), LIMIT);
  return line.charAt(0).toUpperCase() + line.slice(1);
}
