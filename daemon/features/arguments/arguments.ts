import type { Question } from "../../../protocol/methods/session.ts";
import type { ArgumentRule } from "../../../protocol/policy/rule-schemas.ts";
import { matchesWildcard } from "../../../protocol/policy/wildcard.ts";
import type { Log } from "../../../system/log.ts";
import type { Feature, TurnEnd, TurnEndResult, TurnHooks, TurnView } from "../../conversation/feature.ts";
import { typedText } from "../../conversation/message.ts";
import type { SessionValues } from "../../store/session-values.ts";
import type { Supplied } from "./origin.ts";
import { argumentsSection, type Pending, pendingSection } from "./section.ts";
import { ArgumentTracker } from "./tracker.ts";

const MAX_ANSWERS = 20;

export interface OpenRequest extends Pending {
  readonly supplied: readonly Supplied[];
}

/** Keeps a guarded argument from being guessed, and carries a request across the questions that it needs. */
export class Arguments implements Feature {
  readonly #open: SessionValues<OpenRequest>;
  readonly #log: Log;

  constructor(open: SessionValues<OpenRequest>, log: Log) {
    this.#open = open;
    this.#log = log;
  }

  openQuestion(sessionId: string): Question | undefined {
    return this.#open.get(sessionId)?.question;
  }

  clear(sessionId: string): Promise<void> {
    return this.#open.set(sessionId, undefined);
  }

  join({ session, request }: TurnView): TurnHooks {
    const pending = this.#open.get(session.id);
    const tracker = new ArgumentTracker([...(pending?.typed ?? []), typedText(request)], pending?.supplied ?? []);
    let rules: readonly ArgumentRule[] = [];
    return {
      tools: [tracker.tool()],
      get questioned(): boolean {
        return tracker.question !== undefined;
      },
      step: ({ policy, tools }) => {
        rules = policy.parsed.arguments.filter((rule) => tools.some(({ name }) => matchesWildcard(rule.tool, name)));
        return {
          sections: [argumentsSection(rules), pending && pendingSection(pending)],
          guard: (call) => tracker.guard(rules, call),
        };
      },
      afterRun: (call, { failed, text, omittedBytes }) => {
        const source = rules.some(({ sources }) => sources.some((each) => matchesWildcard(each, call.name)));
        tracker.note(call, source && !failed && !omittedBytes ? text : undefined);
      },
      end: (end) => this.#end(session.id, tracker, pending, end),
    };
  }

  async #end(
    session: string,
    tracker: ArgumentTracker,
    pending: OpenRequest | undefined,
    { outcome, said }: TurnEnd,
  ): Promise<TurnEndResult> {
    const { typed, supplied, assumptions } = tracker;
    const question = outcome === "end_turn" ? tracker.question : undefined;
    const assumed = assumptions.size > 0 ? `Assumed: ${[...assumptions].join("; ")}.` : undefined;
    if (!question) {
      // A turn that the provider failed or a gate refused has not ended the request:
      // the user will send their answer again.
      if (pending && outcome !== "failed" && outcome !== "refused")
        await this.#saveOrLog(session, undefined, pending.question);
      return { say: assumed };
    }
    await this.#saveOrLog(
      session,
      { typed: [...typed.slice(0, 1), ...typed.slice(1).slice(-MAX_ANSWERS)], supplied, question },
      question,
    );
    const streamed = plain(said).includes(plain(question.text));
    this.#log.info({ session, question: question.id }, streamed ? "question had streamed" : "question sent");
    const offered = question.choices?.every((choice) => streamed && plain(said).includes(plain(choice))) === false;
    const words = [assumed, !streamed && question.text, offered && `Choices: ${question.choices?.join(", ")}`];
    return { say: words.filter(Boolean).join("\n"), meta: { question }, fields: { question: question.id } };
  }

  async #saveOrLog(session: string, request: OpenRequest | undefined, { id }: Question): Promise<void> {
    const change = request ? "request and question stored" : "request and question cleared";
    await this.#open.set(session, request).then(
      () => this.#log.info({ session, question: id }, change),
      () => this.#log.warn({ session, question: id }, `not done, as the store failed: ${change}`),
    );
  }
}

/**
 * Returns the text without the letter case, marks and spacing in which two copies of a sentence differ. A question mark
 * counts.
 */
function plain(text: string): string {
  return text
    .toLowerCase()
    .replace(/[^\p{L}\p{N}?？]+/gu, " ")
    .replace(/ (?=[?？])/g, "")
    .trim();
}
