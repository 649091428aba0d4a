import { randomUUID } from "node:crypto";
import * as z from "zod";
import type { Question } from "../../../protocol/methods/session.ts";
import type { ArgumentRule } from "../../../protocol/policy/rule-schemas.ts";
import { matchesWildcard } from "../../../protocol/policy/wildcard.ts";
import type { GuardVerdict, ProposedCall } from "../../conversation/feature.ts";
import type { Tool } from "../../conversation/tool.ts";
import { defineTool } from "../../tools/define.ts";
import { type Provenance, provenanceOf, type Supplied, sameValue, valuesIn } from "./origin.ts";

const questionSchema = z.object({
  question: z.string().trim().min(1).max(2000),
  choices: z.array(z.string().max(200)).max(20).optional(),
});

const MAX_SUPPLIED = 32;
const MAX_SUPPLIED_CHARACTERS = 100_000;
const WEAKEST_FIRST: readonly Provenance["origin"][] = ["outranked", "unknown", "inferred", "wired", "stated"];

type GuardedValue = Provenance & { readonly rule: ArgumentRule; readonly value: string | undefined };

/** The tracker knows where one turn's values came from, and holds its one question. */
export class ArgumentTracker {
  question: Question | undefined;
  readonly typed: readonly string[];
  supplied: readonly Supplied[];
  /** These are the values that were assumed for the calls that ran. */
  readonly assumptions = new Set<string>();
  readonly #assumed = new WeakMap<object, string[]>();

  constructor(typed: readonly string[], supplied: readonly Supplied[]) {
    this.typed = typed;
    this.supplied = supplied;
  }

  tool(): Tool {
    return defineTool({
      name: "ask_user",
      kind: "think",
      // The question reaches the user once, at the end of the turn.
      quiet: true,
      description: "Ask the user for a value that you need and must not guess. It ends the turn, so ask one question.",
      schema: questionSchema,
      prepare: ({ question, choices }) => ({
        title: "Ask you a question",
        run: async () => {
          this.#ask(question, choices);
          return { text: "The user will be asked. Their next message is the answer." };
        },
      }),
    });
  }

  guard(rules: readonly ArgumentRule[], { name, args }: ProposedCall): GuardVerdict | undefined {
    const guarded = rules
      .filter(({ tool }) => matchesWildcard(tool, name))
      .flatMap((rule) => {
        const values = valuesIn(Object.hasOwn(args, rule.name) ? args[rule.name] : undefined);
        return (values.length > 0 ? values : [undefined]).map(
          (value): GuardedValue => ({ rule, value, ...provenanceOf(rule, value, this) }),
        );
      })
      .sort((a, b) => WEAKEST_FIRST.indexOf(a.origin) - WEAKEST_FIRST.indexOf(b.origin));
    const [weakest] = guarded;
    if (!weakest) return undefined;
    const fields = {
      origins: Object.fromEntries(guarded.toReversed().map(({ rule, origin }) => [rule.name, origin])),
      paths: undefined,
      command: undefined,
    };
    const hold = (text: string, shown: string): GuardVerdict => ({
      fields,
      stop: { decision: "held", rule: weakest.rule.id, text, shown },
    });

    if (weakest.origin === "outranked") {
      const fixes = guarded.flatMap((each) =>
        each.origin === "outranked"
          ? `${each.rule.name} must be ${each.right.map((value) => JSON.stringify(value)).join(" or ")}`
          : [],
      );
      const cause = `The call did not run: for this request, ${fixes.join(", and ")}.`;
      return hold(`${cause} Call it again with that.`, cause);
    }
    if (weakest.origin === "unknown") {
      const { question, name: argument, choices } = weakest.rule;
      this.#ask(question ?? `What should ${argument} be for ${name}?`, choices);
      return hold(
        `The call did not run, because the user has not given its ${argument}. They will be asked; their next message is the answer.`,
        `The call did not run, because you have not given its ${argument}.`,
      );
    }
    this.#assumed.set(
      args,
      guarded.flatMap((each) => (each.origin === "inferred" ? `${each.rule.name} is ${each.value} (${each.why})` : [])),
    );
    const needingConsent = guarded.filter(({ rule, value = "" }) => needsConsent(rule, value));
    const consent = `confirm that ${needingConsent.map(({ rule, value }) => `${rule.name} is ${value}`).join(" and ")}`;
    return { fields, ask: needingConsent[0] && { rule: needingConsent[0].rule.id, consent } };
  }

  /** A call has run. `text` is its result, if it succeeded and some rule takes values from its tool. */
  note({ name, args }: ProposedCall, text: string | undefined): void {
    for (const assumption of this.#assumed.get(args) ?? []) this.assumptions.add(assumption);
    // A result that had to be cut might hide a second choice, so it supplies nothing.
    if (text === undefined || text.length > MAX_SUPPLIED_CHARACTERS) return;
    this.supplied = [...this.supplied, { tool: name, text }].slice(-MAX_SUPPLIED);
  }

  #ask(text: string, choices: readonly string[] | undefined): void {
    this.question ??= { id: randomUUID(), text, choices: choices?.length ? choices : undefined };
  }
}

/** A tool may well take "prod" or "production-eu" to mean "production". */
function needsConsent({ confirm, choices }: ArgumentRule, value: string): boolean {
  const given = value.trim().toLowerCase();
  const listed = choices.some((choice) => sameValue(choice, value));
  const resembles = (each: string): boolean => given.includes(each) || (given.length >= 3 && each.startsWith(given));
  return confirm.some((each) => sameValue(each, value) || (!listed && resembles(each.toLowerCase())));
}
