import { abortable } from "../../system/abort.ts";
import { memoize } from "../../system/memoize.ts";
import type { ChatAnswer, ChatListener, ChatRequest, GovernedChat } from "../admission/model/chat.ts";
import type { OutboundFilter } from "../admission/model/filter.ts";
import type { RunningTurn } from "../admission/work.ts";
import { workOf } from "../admission/work.ts";
import { ModelFailure } from "../conversation/failure.ts";
import type { AssistantMessage, Message, ToolCall, UserMessage } from "../conversation/message.ts";
import type { Client } from "../conversation/session.ts";
import { type ShownCall, shownArguments, type ToolInfo, type ToolSpec } from "../conversation/tool.ts";
import { addUsage, type Cost, totalTokens } from "../conversation/usage.ts";
import { countToSummarise, isNearlyFull, requestTokens, summarise } from "./compaction.ts";
import { afterCount, afterOverflow, type ContextFit, fitFor, roomIn } from "./context-fit.ts";
import { deltaUpdate, usageUpdate } from "./history.ts";
import type { SessionRecord } from "./record.ts";
import { RequestShape } from "./request-shape.ts";
import { type Briefing, newSystemPrompt, withCurrentNews } from "./system-prompt.ts";

const MAX_OVERFLOWS = 4;

export interface DialogueSetting {
  readonly chat: GovernedChat;
  readonly filter: OutboundFilter;
  readonly record: SessionRecord;
  readonly client: Client;
  readonly work: RunningTurn;
  readonly signal: AbortSignal;
}

const specOf = memoize(({ name, description, parameters }: ToolInfo): ToolSpec => ({ name, description, parameters }));

/**
 * This is one turn's exchange with the model: the messages that it is shown, kept within its context, and what they
 * cost.
 */
export class Dialogue {
  cost: Cost;
  /** This is all that the user has been told in this turn. */
  said = "";
  /** These are the tokens in the context after the last answer. */
  contextUsed: number | undefined;
  /** This is what the session's other turns have cost. */
  #earlierUsd = 0;
  readonly #setting: DialogueSetting;
  #messages: Message[] = [];
  /** This is the turn's own prompt, which no summary replaces. */
  #request: Message | undefined;
  readonly #shape: RequestShape;

  constructor(setting: DialogueSetting, cost: Cost) {
    this.#setting = setting;
    this.#shape = new RequestShape(setting.record);
    this.cost = cost;
  }

  get request(): UserMessage {
    return this.#request?.role === "user" ? this.#request : { role: "user", parts: [] };
  }

  get last(): Message | undefined {
    return this.#messages.at(-1);
  }

  load(): void {
    const { record, work } = this.#setting;
    const request = JSON.stringify(record.request(work.turnId));

    this.#earlierUsd = record.spend(work.turnId).usd;
    this.#messages = record.forModel();
    this.#request = this.#messages.findLast(
      (message) => message.role === "user" && JSON.stringify(message) === request,
    );
  }

  /** These are the files and folders of the calls that the model is still being shown, the latest last. */
  get paths(): string[] {
    return this.#messages.flatMap((message) => (message.role === "tool" && message.paths) || []);
  }

  add(message: Message, shown?: readonly ShownCall[]): void {
    this.#messages.push(message);
    this.#setting.record.add(this.#setting.work.turnId, message, shown);
  }

  /** Tells the user something as a new paragraph. It stays out of the history, where the model would take it for its own. */
  tell(words: string): void {
    const { client, record, work } = this.#setting;
    const update = deltaUpdate({ type: "text", text: this.said === "" ? words : `\n\n${words}` });
    record.remark({ update });
    void client.update(work.session.id, update);
  }

  /** Sends the model back to work. What it says next is a new paragraph for the user. */
  remind(message: Message): void {
    this.add(message);
    if (this.said !== "") this.tell("");
  }

  /** Adds a message, unless the model is still being shown the same one. */
  addOnce(message: Message): void {
    const wanted = JSON.stringify(message);
    if (!this.#messages.some((each) => each.role === message.role && JSON.stringify(each) === wanted))
      this.add(message);
  }

  /** Sends Garrison's own words to the user. They are shown and kept as part of the answer. */
  say(words: string): void {
    const { client, record, work } = this.#setting;
    const text = this.said === "" ? words : `\n\n${words}`;
    this.said += text;
    record.repair(work.turnId);
    this.add({ role: "assistant", text, thought: "" });
    void client.update(work.session.id, deltaUpdate({ type: "text", text }));
  }

  /** Streams one answer to the client, and adds it. `secrets` are those in what is new since the last. */
  async answer(
    briefing: Briefing,
    specs: readonly ToolInfo[],
    secrets: readonly string[],
  ): Promise<AssistantMessage & Pick<ChatAnswer, "stop">> {
    const { client, record, work, signal } = this.#setting;
    const said = { text: "", thought: "" };
    const listener = this.#listener((delta) => {
      said[delta.type] += delta.text;
      if (delta.type === "text") this.said += delta.text;
      // The delta is stored first, so that what the user saw is there after a crash.
      record.stream(work.turnId, delta);
      return abortable(client.update(work.session.id, deltaUpdate(delta)), signal);
    });
    const { stop, usage, calls, thoughtForm } = await this.#call(briefing, specs.map(specOf), secrets, listener);
    const message: AssistantMessage = {
      role: "assistant",
      ...said,
      ...(calls?.length && { calls: calls.map((call) => withoutUnshownArguments(call, specs)) }),
      ...(thoughtForm && { thoughtForm }),
    };
    this.add(message);

    this.contextUsed = totalTokens(usage);
    void client.update(work.session.id, usageUpdate(work.provider, this.contextUsed, this.#earlierUsd + this.cost.usd));
    return { ...message, calls, stop };
  }

  /** Calls the model. If the server says that the context is full or the reasoning is stale, it mends that and tries again. */
  async #call(
    briefing: Briefing,
    tools: readonly ToolSpec[],
    secrets: readonly string[],
    listener: ChatListener,
  ): Promise<ChatAnswer> {
    const { chat, work, signal } = this.#setting;
    const request = (): ChatRequest => ({
      ...this.#shape.brief(briefing, this.#messages, (news) => this.add(news)),
      tools,
    });
    let fit = fitFor(work.provider, this.#shape.fit);
    let overflow: ModelFailure | undefined;
    let renewed = false;
    for (let overflows = 0; overflows <= MAX_OVERFLOWS; ) {
      try {
        const summarised = await this.#makeRoom(briefing, () => requestTokens(request()), fit, secrets);
        // A request that overflowed is not sent again until it has shrunk.
        if (overflow && !summarised) throw overflow;
        overflow = undefined;
        const sent = request();
        const answer = await chat.call({ ...work, secrets }, sent, listener, signal);
        const { input, estimated } = answer.usage;
        this.#shape.setFit(estimated ? fit : afterCount(fit, input, requestTokens(sent)));
        return answer;
      } catch (error) {
        if (!(error instanceof ModelFailure) || (error.details.usage && !error.details.silent)) throw error;
        if (error.details.flaw === "context") {
          overflow = error;
          overflows++;
          fit = afterOverflow(fit, requestTokens(request()));
        } else if (error.details.flaw === "reasoning" && !renewed) {
          renewed = true;
          this.#shape.dropReasoning();
        } else throw error;
      }
    }
    throw overflow;
  }

  /** Summarises the older history if the context is nearly full, and says whether it did. */
  async #makeRoom(
    briefing: Briefing,
    size: () => number,
    fit: ContextFit,
    secrets: readonly string[],
  ): Promise<boolean> {
    const { chat, filter, record, client, work, signal } = this.#setting;
    if (work.provider.type === "builtin") return false;
    const before = size();
    const provider = { ...work.provider, contextTokens: roomIn(fit, work.provider.contextTokens) };
    if (!isNearlyFull(before, provider)) return false;
    const cut = countToSummarise(this.#messages, this.#request, provider);
    if (cut === 0) return false;

    // The history's start changes anyway, so the system prompt is written afresh, and takes the news in.
    const prompt = newSystemPrompt(briefing);
    const [older, kept] = [this.#messages.slice(0, cut), this.#messages.slice(cut)];
    const filtered = filter.chat(workOf(work), { system: "", messages: withCurrentNews(older, prompt) }).messages;
    const summary = await summarise(filtered, provider, async (request: ChatRequest) => {
      let text = "";
      const listener = this.#listener((delta) => {
        if (delta.type === "text") text += delta.text;
      });
      await chat.call({ ...work, secrets }, request, listener, signal);
      return text;
    });
    const head = this.#request && older.includes(this.#request) ? [summary, this.#request] : [summary];
    await record.summarise(head, kept.length);
    this.#messages = [...head, ...kept];
    this.#shape.setPrompt(prompt);
    const { session, turnId } = work;
    client.compacted({
      sessionId: session.id,
      turnId,
      tokensBefore: Math.ceil(before * fit.density),
      tokensAfter: Math.ceil(size() * fit.density),
      messagesElided: cut - head.length + 1,
    });
    client.notice(session.id, {
      severity: "info",
      text: "The older history was summarised, to fit the model's context.",
    });
    return true;
  }

  #listener(delta: ChatListener["delta"]): ChatListener {
    const { client, work } = this.#setting;
    return {
      delta,
      notice: (notice) => client.notice(work.session.id, notice),
      spent: (usage, usd) => {
        this.cost = { usage: addUsage(this.cost.usage, usage), usd: this.cost.usd + usd };
      },
    };
  }
}

function withoutUnshownArguments(call: ToolCall, tools: readonly ToolInfo[]): ToolCall {
  const tool = tools.find(({ name }) => name === call.name);
  if (!tool?.unshown) return call;
  try {
    return { ...call, arguments: JSON.stringify(shownArguments(tool, JSON.parse(call.arguments))) };
  } catch {
    return { ...call, arguments: "{}" };
  }
}
