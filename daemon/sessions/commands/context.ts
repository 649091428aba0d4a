import { workOf } from "../../admission/work.ts";
import { ModelFailure } from "../../conversation/failure.ts";
import { requestTokens, summarise } from "../compaction.ts";
import { fitFor, roomIn } from "../context-fit.ts";
import { planUpdate } from "../history.ts";
import { SideTurn } from "../side-turn.ts";
import type { Command } from "./command.ts";

export const clear: Command = {
  name: "clear",
  description: "Start the conversation afresh, with the same spend and directive",
  run: async ({ deps, session, record, reportUsage }) => {
    if (record.openTurn()) return { text: "The last turn was interrupted. Send /resume or /abandon first." };
    await record.clear();
    for (const feature of deps.features) await feature.clear?.(session.id);
    await reportUsage();
    return {
      text: "The conversation is cleared: the model starts afresh. The session keeps its spend and any directive.",
      updates: [planUpdate([])],
    };
  },
};

export const compact: Command = {
  name: "compact",
  description: "Have the model summarise the conversation, to free its context",
  run: async ({ deps, session, record, sessionTools, choices, reportUsage, signal }) => {
    const { provider } = choices.forTurn();
    const history = record.forModel().filter((message) => message.role !== "user" || !message.news);
    if (provider.type === "builtin" || !history.some(({ role }) => role === "assistant"))
      return { text: "There is nothing to summarise." };

    const fit = fitFor(provider, record.requestState().fit);
    const sized = { ...provider, contextTokens: roomIn(fit, provider.contextTokens) };
    const turn = new SideTurn({ ...deps, provider }, sessionTools.attached, 0, signal);
    const summary = await turn.run(async () => {
      await record.addSideTurn(turn.work.turnId);
      const scope = workOf(turn.work);
      await deps.filter.copies.ready(scope, signal);
      return summarise(deps.filter.chat(scope, { system: "", messages: history }).messages, sized, async (request) => {
        const { text, stop } = await turn.ask(request);
        if (text.trim() !== "" && stop !== "refusal") return text;
        throw new ModelFailure("The model gave no summary, so the conversation is as it was.", { retryable: true });
      });
    });

    const tokensOf = (messages: typeof history): number =>
      Math.ceil(fit.density * requestTokens({ system: "", messages }));
    const [tokensBefore, tokensAfter] = [tokensOf(history), tokensOf([summary])];
    await record.compact(summary, Math.max(tokensAfter, record.contextUsed() - tokensBefore + tokensAfter));
    const { turnId } = turn.work;
    sessionTools.client.compacted({
      sessionId: session.id,
      turnId,
      tokensBefore,
      tokensAfter,
      messagesElided: history.length,
    });
    await reportUsage();
    const [before, after] = [tokensBefore, tokensAfter].map((count) => count.toLocaleString("en-US"));
    return {
      text: `The conversation is summarised, from about ${before} tokens to ${after}.`,
      turn: { id: turnId, cost: turn.cost },
    };
  },
};
