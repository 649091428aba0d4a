import { randomUUID } from "node:crypto";
import type { PromptResult, StopReason } from "../../protocol/rpc/session.ts";
import { type Admission, Refused } from "../admission/admission.ts";
import type { SessionWork } from "../admission/gate.ts";
import type { ChatListener, GovernedChat } from "../admission/governed-chat.ts";
import type { Screen } from "../admission/screen.ts";
import { abortable } from "../conversation/abort.ts";
import { partText, type UserMessage } from "../conversation/message.ts";
import type { Session } from "../conversation/session.ts";
import { addUsage, NO_USAGE, type Usage } from "../conversation/usage.ts";
import type { Withheld } from "../policy/documents.ts";
import { StoreUnavailable } from "../store/database.ts";
import type { Client } from "./client.ts";
import { deltaUpdate } from "./history.ts";
import type { SessionRecord } from "./record.ts";
import { describeRepository } from "./repository.ts";
import { systemPrompt } from "./system-prompt.ts";
import { turnEntry } from "./turn-entry.ts";

export interface TurnDependencies {
  readonly admission: Admission;
  readonly screen: Screen;
  readonly chat: GovernedChat;
}

export interface TurnSetting extends TurnDependencies {
  readonly session: Session;
  readonly record: SessionRecord;
  readonly client: Client;
  readonly signal: AbortSignal;
}

/** One prompt and its answer: admitted, stored and sealed before any of it leaves, and again when it ends. */
export class Turn {
  readonly #id = randomUUID();
  readonly #setting: TurnSetting;
  readonly #message: UserMessage;
  readonly #leftOut: readonly Withheld[];
  readonly #work: SessionWork;
  readonly #answer = { text: "", thought: "" };
  #usage: Usage = NO_USAGE;
  #usd = 0;

  constructor(setting: TurnSetting, prompt: UserMessage) {
    const { session, screen, chat } = setting;
    const { message, leftOut, secrets } = screen.prompt(session, prompt);
    const promptBytes = message.parts.reduce((sum, part) => sum + Buffer.byteLength(partText(part)), 0);
    const attachments = message.parts.flatMap((part) => (part.type === "text" ? [] : part.uri));
    this.#setting = setting;
    this.#message = message;
    this.#leftOut = leftOut;
    this.#work = {
      kind: "turn",
      session,
      provider: chat.provider,
      promptBytes,
      secrets,
      attachments,
      turnId: this.#id,
    };
  }

  /** Throws `Refused` or `ModelFailure`. A cancelled turn is a result. */
  async run(): Promise<PromptResult> {
    const { admission, record, signal } = this.#setting;
    try {
      await record.catchUp();
      await admission.admit(this.#work, signal);
      await record.begin(this.#id, this.#message);
      return this.#result(await this.#sealed());
    } catch (error) {
      if (error instanceof StoreUnavailable) throw await admission.refuseUnstored(this.#work, error);
      if (signal.aborted && error === signal.reason) return this.#result("cancelled");
      throw error;
    }
  }

  async #sealed(): Promise<StopReason> {
    const { admission, client, session, signal } = this.#setting;
    const repository = await describeRepository(session.root);
    let outcome: StopReason | "failed" | "refused" = "failed";
    try {
      await admission.sealFirst(this.#work, { kind: "turn_started", turn: this.#id, ...repository });
      for (const { rule, reason } of this.#leftOut) {
        await admission.sealFirst(this.#work, { kind: "withheld", turn: this.#id, decision: "content", rule, reason });
        client.notice(session.id, { severity: "warning", text: `An attachment was left out. ${reason}` });
      }
      outcome = await this.#converse();
      return outcome;
    } catch (error) {
      if (error instanceof Refused) outcome = "refused";
      else if (signal.aborted) outcome = "cancelled";
      if (outcome === "cancelled") return outcome;
      throw error;
    } finally {
      await admission.sealAfter(this.#work, turnEntry(this.#work, outcome, repository, this.#usage, this.#usd));
      await this.#store(outcome === "cancelled" && this.#usage === NO_USAGE ? "unsent" : outcome);
    }
  }

  async #store(outcome: string): Promise<void> {
    const { record, client, session } = this.#setting;
    const said = this.#answer.text !== "" || this.#answer.thought !== "";
    const failure = await record.end(this.#id, outcome, said ? { role: "assistant", ...this.#answer } : undefined);
    if (failure)
      client.notice(session.id, { severity: "info", text: `This turn is not stored yet: ${failure.message}.` });
  }

  async #converse(): Promise<StopReason> {
    const { chat, client, record, session, signal } = this.#setting;
    const listener: ChatListener = {
      delta: (delta) => {
        this.#answer[delta.type] += delta.text;
        // Stored first, so that what the user saw is there after a crash.
        record.stream(this.#id, delta);
        return abortable(client.update(session.id, deltaUpdate(delta)), signal);
      },
      notice: (notice) => client.notice(session.id, notice),
      spent: (usage, usd) => {
        this.#usage = addUsage(this.#usage, usage);
        this.#usd += usd;
      },
    };
    const request = { system: systemPrompt(), messages: record.forModel() };
    const { stop } = await chat.call(this.#work, request, listener, signal);
    return signal.aborted ? "cancelled" : stop;
  }

  #result(stopReason: StopReason): PromptResult {
    const { input, output, estimated } = this.#usage;
    const usage = { inputTokens: input, outputTokens: output, estimated };
    return { stopReason, _meta: { garrison: { turnId: this.#id, usage } } };
  }
}
