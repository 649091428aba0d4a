import { randomUUID } from "node:crypto";
import { Refused } from "../admission/admission.ts";
import type { ChatAnswer, ChatListener, ChatRequest } from "../admission/model/chat.ts";
import { type RunningTurn, workOf } from "../admission/work.ts";
import type { AttachedSession, TurnEnd } from "../conversation/feature.ts";
import { addUsage, type Cost, NO_COST } from "../conversation/usage.ts";
import { describeRepository } from "./repository.ts";
import type { TurnDependencies } from "./turn.ts";
import { sendingOf, turnEntry } from "./turn-entry.ts";

/** This is a call to the model outside the conversation. It is admitted, charged and sealed as a turn. */
export class SideTurn {
  readonly work: RunningTurn;
  cost: Cost = NO_COST;
  readonly #deps: TurnDependencies;
  readonly #attached: AttachedSession;
  readonly #signal: AbortSignal;
  #stop: ChatAnswer["stop"] = "end_turn";

  constructor(deps: TurnDependencies, attached: AttachedSession, promptBytes: number, signal: AbortSignal) {
    this.#deps = deps;
    this.#attached = attached;
    this.#signal = signal;
    this.work = { kind: "turn", session: attached.session, provider: deps.provider, turnId: randomUUID(), promptBytes };
  }

  /** Runs `task`, which may `ask`, between the turn's two entries. It throws as a turn does. */
  async run<Result>(task: () => Promise<Result>): Promise<Result> {
    const { admission } = this.#deps;
    const { work } = this;
    await admission.admit(work, this.#signal);
    const repository = await describeRepository(work.session.root);
    await admission.sealFirst(workOf(work), {
      kind: "turn_started",
      turn: work.turnId,
      ...repository,
      ...sendingOf(work),
    });
    let outcome: TurnEnd["outcome"] = "failed";
    try {
      const result = await task();
      outcome = this.#stop;
      return result;
    } catch (error) {
      if (error instanceof Refused) outcome = "refused";
      else if (this.#signal.aborted) outcome = "cancelled";
      throw error;
    } finally {
      await admission.sealAfter(workOf(work), turnEntry(work, outcome, repository, this.cost));
    }
  }

  async ask(request: ChatRequest): Promise<ChatAnswer & { readonly text: string }> {
    const { session, client } = this.#attached;
    let text = "";
    const listener: ChatListener = {
      delta: (delta) => {
        if (delta.type === "text") text += delta.text;
      },
      notice: (notice) => client.notice(session.id, notice),
      spent: (usage, usd) => {
        this.cost = { usage: addUsage(this.cost.usage, usage), usd: this.cost.usd + usd };
      },
    };
    const answer = await this.#deps.chat.call(this.work, request, listener, this.#signal);
    this.#stop = answer.stop;
    return { ...answer, text };
  }
}
