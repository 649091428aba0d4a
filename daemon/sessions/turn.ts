import { randomUUID } from "node:crypto";
import type { Config } from "../../protocol/config/load.ts";
import type { Provider } from "../../protocol/config/provider.ts";
import type { ModeId, PromptResult, StopReason } from "../../protocol/methods/session.ts";
import type { Log } from "../../system/log.ts";
import { type Admission, Refused } from "../admission/admission.ts";
import type { GovernedChat } from "../admission/model/chat.ts";
import type { OutboundFilter } from "../admission/model/filter.ts";
import type { SessionTools } from "../admission/tool/session-tools.ts";
import type { RunningTurn } from "../admission/work.ts";
import { workOf } from "../admission/work.ts";
import { ModelFailure } from "../conversation/failure.ts";
import type { Feature, TurnEnd, TurnEndResult, TurnHooks } from "../conversation/feature.ts";
import { partText, type UserMessage } from "../conversation/message.ts";
import type { Session } from "../conversation/session.ts";
import { NO_COST } from "../conversation/usage.ts";
import { StoreUnavailable } from "../store/database.ts";
import type { OpenTurn } from "../store/turns.ts";
import { Dialogue } from "./dialogue.ts";
import { aside } from "./history.ts";
import { Loop } from "./loop.ts";
import type { SessionRecord } from "./record.ts";
import { describeRepository } from "./repository.ts";
import { sendingOf, turnEntry } from "./turn-entry.ts";

export interface TurnDependencies {
  readonly admission: Admission;
  readonly filter: OutboundFilter;
  readonly chat: GovernedChat;
  readonly provider: Provider;
  readonly settings: Config["turns"];
  readonly features: readonly Feature[];
  readonly log: Log;
}

export interface TurnSetting extends TurnDependencies {
  readonly session: Session;
  readonly record: SessionRecord;
  readonly sessionTools: SessionTools;
  readonly mode: () => ModeId;
  readonly signal: AbortSignal;
}

/**
 * This is one prompt and all that follows from it: admitted, stored and sealed before any of it leaves, and again when
 * it ends.
 */
export class Turn {
  readonly #setting: TurnSetting;
  #work: RunningTurn;
  readonly #dialogue: Dialogue;
  readonly #hooks: TurnHooks[] = [];
  #meta: TurnEndResult["meta"];
  /** This is absent when an interrupted turn is resumed. */
  readonly #prompt: ReturnType<OutboundFilter["prompt"]> | undefined;
  /** A resumed turn's prompt is history by now, so its secrets go on record but not to the gates. */
  readonly #earlierSecrets: readonly string[] | undefined;

  constructor(setting: TurnSetting, start: UserMessage | OpenTurn) {
    const { session, filter, provider, sessionTools } = setting;
    const resumed = "role" in start ? undefined : start;
    const prompt =
      "role" in start ? filter.prompt({ session, provider, ...session.policySnapshot() }, start) : undefined;
    const parts = prompt?.message.parts ?? [];
    this.#setting = setting;
    this.#prompt = prompt;
    this.#earlierSecrets = resumed?.start?.secrets;
    this.#work = {
      kind: "turn",
      session,
      provider,
      turnId: resumed?.id ?? randomUUID(),
      promptBytes:
        resumed?.start?.promptBytes ?? parts.reduce((sum, part) => sum + Buffer.byteLength(partText(part)), 0),
      secrets: prompt?.secrets ?? [],
      attachments: parts.flatMap((part) => (part.type === "text" ? [] : part.uri)),
    };
    this.#dialogue = new Dialogue(
      { ...setting, client: sessionTools.client, work: this.#work },
      resumed?.cost ?? NO_COST,
    );
  }

  /** Throws `Refused` or `ModelFailure`. A cancelled turn is a result. */
  async run(): Promise<PromptResult> {
    const { admission, record, signal } = this.#setting;
    try {
      await record.owed.catchUp();
      await this.#recountSecrets();
      await admission.admit(this.#work, signal);
      if (this.#prompt) await record.begin(this.#work.turnId, this.#prompt.message);
      return this.#result(await this.#runSealed());
    } catch (error) {
      if (error instanceof StoreUnavailable) throw await admission.refuseUnstored(workOf(this.#work), error);
      if (signal.aborted && error === signal.reason) return this.#result("cancelled");
      throw error;
    }
  }

  /** A secret inside a copy of an excluded file is withheld with the copy, which only a current index can tell. */
  async #recountSecrets(): Promise<void> {
    const { filter, signal } = this.#setting;
    const scope = workOf(this.#work);
    if (!this.#prompt || !scope.secrets?.length || scope.policy?.parsed.content.secrets !== "refuse") return;
    await filter.copies.ready(scope, signal);
    this.#work = { ...this.#work, secrets: filter.prompt(scope, this.#prompt.message).secrets };
  }

  async #runSealed(): Promise<StopReason> {
    const { admission, sessionTools, record, session, signal } = this.#setting;
    const work = this.#work;
    const sealed = this.#earlierSecrets ? { ...work, secrets: this.#earlierSecrets } : work;
    const repository = await describeRepository(session.root);
    let outcome: TurnEnd["outcome"] = "failed";
    let rejected = false;
    record.inTurn = true;
    try {
      await admission.sealFirst(workOf(work), {
        kind: "turn_started",
        turn: work.turnId,
        ...repository,
        ...sendingOf(sealed),
        resumed: this.#prompt ? undefined : true,
      });
      await this.#open();
      outcome = await new Loop({
        ...this.#setting,
        work,
        dialogue: this.#dialogue,
        hooks: this.#hooks,
      })
        .run()
        .finally(() => admission.refuseIfHalted(work, signal));
      return outcome;
    } catch (error) {
      if (error instanceof Refused || error instanceof StoreUnavailable) outcome = "refused";
      else if (signal.aborted) outcome = "cancelled";
      if (outcome === "cancelled") return outcome;
      rejected = error instanceof ModelFailure && ["rejected", "reasoning"].includes(error.details.flaw ?? "");
      throw error;
    } finally {
      const { cost, contextUsed } = this.#dialogue;
      const fields = await this.#endHooks(outcome);
      await admission.sealAfter(workOf(work), { ...turnEntry(sealed, outcome, repository, cost), ...fields });
      record.inTurn = false;
      const unsent = outcome === "cancelled" && cost === NO_COST;
      const failure = await record.end(work.turnId, unsent ? "unsent" : rejected ? "rejected" : outcome, contextUsed);
      if (failure)
        sessionTools.client.notice(session.id, {
          severity: "info",
          text: `This turn is not stored yet: ${failure.message}.`,
        });
    }
  }

  async #open(): Promise<void> {
    const { admission, sessionTools, record, session } = this.#setting;
    const { turnId } = this.#work;
    // The stored prompt holds nothing of an excluded attachment, so its name is kept apart, for the replay alone.
    for (const { uri } of this.#prompt?.leftOut ?? []) {
      const content = { type: "resource_link", uri, name: uri } as const;
      record.remark({ update: { sessionUpdate: "user_message_chunk", content } });
    }
    for (const { rule, reason } of this.#prompt?.leftOut ?? []) {
      await admission.sealFirst(workOf(this.#work), {
        kind: "withheld",
        what: "attachment",
        turn: turnId,
        decision: "content",
        rule,
        reason,
      });
      sessionTools.client.notice(session.id, { severity: "warning", text: `An attachment was left out. ${reason}` });
    }
    if (!this.#prompt) record.repair(turnId);
    await record.owed.catchUp();
    this.#dialogue.load();
    await this.#joinFeatures();
    if (this.#dialogue.last?.role === "assistant")
      this.#dialogue.add(aside("You were interrupted there. Go on from where you stopped."));
  }

  async #joinFeatures(): Promise<void> {
    const { admission, sessionTools, features, signal } = this.#setting;
    const { turnId } = this.#work;
    const resumed = !this.#prompt;
    for (const feature of features) {
      const hook = await feature.join({
        ...sessionTools.attached,
        turnId,
        resumed,
        signal,
        request: this.#dialogue.request,
        seal: (fields) => admission.sealAfter(workOf(this.#work), { ...fields, turn: turnId }),
      });
      this.#hooks.push(hook);
      if (hook.opening && !resumed) this.#dialogue.addOnce(aside(hook.opening));
    }
  }

  /** Gives what the features add to the turn's entry. */
  async #endHooks(outcome: TurnEnd["outcome"]): Promise<TurnEndResult["fields"]> {
    const fields = {};
    const questioned = this.#hooks.some((hook) => hook.questioned);
    for (const hook of this.#hooks) {
      const ended = await hook.end?.({ outcome, questioned, said: this.#dialogue.said });
      if (ended?.say) this.#dialogue.say(ended.say);
      this.#meta = { ...this.#meta, ...ended?.meta };
      Object.assign(fields, ended?.fields);
    }
    return fields;
  }

  #result(stopReason: StopReason): PromptResult {
    const { input, output, estimated } = this.#dialogue.cost.usage;
    const usage = { inputTokens: input, outputTokens: output, estimated };
    return { stopReason, _meta: { garrison: { turnId: this.#work.turnId, usage, ...this.#meta } } };
  }
}
