import { setImmediate as nextTick } from "node:timers/promises";
import type { McpServer } from "../../protocol/config/mcp-server.ts";
import type {
  ContentBlock,
  LoadResult,
  ModelCheck,
  PromptResult,
  ServerCheck,
} from "../../protocol/methods/session.ts";
import { slashCommandIn } from "../../protocol/methods/slash-command.ts";
import { CODE, RpcError } from "../../protocol/rpc/errors.ts";
import { abortable } from "../../system/abort.ts";
import { logBug } from "../../system/log.ts";
import type { SessionTools } from "../admission/tool/session-tools.ts";
import type { TurnRequest } from "../admission/work.ts";
import { searchRepositories } from "../admission/work.ts";
import type { AttachedSession, Catalogue } from "../conversation/feature.ts";
import type { UserMessage } from "../conversation/message.ts";
import { typedText } from "../conversation/message.ts";
import type { Session } from "../conversation/session.ts";
import type { OpenTurn } from "../store/turns.ts";
import type { Outbox } from "../trail/outbox.ts";
import { tryToolCall } from "./check-model.ts";
import { Choices, type ChoicesDependencies, type StoredChoices } from "./choices.ts";
import { RESUME } from "./commands/index.ts";
import { Controls } from "./controls.ts";
import { toUserMessage } from "./history.ts";
import { SessionRecord } from "./record.ts";
import { failureRemark, keepingNotices } from "./remarks.ts";
import { endingRemark, STOPPED } from "./replay.ts";
import { TaskSlot } from "./task-slot.ts";
import { Turn, type TurnDependencies } from "./turn.ts";
import { abandonedEntry } from "./turn-entry.ts";

export interface ActorDependencies extends TurnDependencies, ChoicesDependencies {
  readonly outbox: Outbox;
  readonly openTools: (attached: AttachedSession, servers: readonly McpServer[]) => SessionTools;
}

/** Does one thing at a time for one session: a turn, a command or a replay. A second is refused, never queued. */
export class Actor {
  readonly session: Session;
  readonly controls: Controls;
  /** This is set once the daemon is stopping. */
  stopping = false;
  readonly #choices: Choices;
  readonly #deps: ActorDependencies;
  readonly #record: SessionRecord;
  readonly #slot = new TaskSlot();
  #sessionTools: SessionTools;
  #greeted: Promise<void> = Promise.resolve();
  #providerNotice: string | undefined;

  constructor(
    attached: AttachedSession,
    servers: readonly McpServer[],
    chosen: StoredChoices,
    deps: ActorDependencies,
  ) {
    const { session } = attached;
    this.#record = new SessionRecord(session, deps);
    this.#sessionTools = deps.openTools(keepingNotices(attached, this.#record), servers);
    this.session = session;
    this.#choices = new Choices(session, chosen, deps);
    this.controls = new Controls({
      deps,
      session,
      record: this.#record,
      choices: this.#choices,
      tools: () => this.#sessionTools,
      abandon: () => this.#abandon(),
    });
    this.#deps = deps;
  }

  get busy(): boolean {
    return this.#slot.busy;
  }

  /** Gives the session a client's tools. Those of the client before are closed, and its grants go with them. */
  async attach(attached: AttachedSession, servers: readonly McpServer[]): Promise<void> {
    const earlier = this.#sessionTools;
    this.#providerNotice = undefined;
    this.#sessionTools = this.#deps.openTools(keepingNotices(attached, this.#record), servers);
    await earlier.close();
  }

  /** Lets the features speak to the client, once it has been told the session's id. A first turn waits for them. */
  greet(): void {
    const { admission, features, log } = this.#deps;
    const { provider } = this.#choices;
    const sessionTools = this.#sessionTools;
    const request: TurnRequest = { kind: "turn", session: this.session, provider, promptBytes: 0, turnId: undefined };
    const catalogue = async (): Promise<Catalogue | undefined> => {
      const work = await admission.admitQuietly(request);
      return work && !sessionTools.closed.aborted ? sessionTools.catalogue(work, sessionTools.closed) : undefined;
    };
    const greet = async (): Promise<void> => {
      this.controls.offerCommands();
      for (const feature of features) await feature.greet?.(sessionTools.attached, catalogue);
    };
    this.#greeted = nextTick()
      .then(greet)
      .catch((error: unknown) => void (sessionTools.closed.aborted || logBug(log, error, "a greeting")));
  }

  /** Runs the slash command that a prompt starts with. Any other prompt, whatever its first word, goes to the model. */
  prompt(prompt: readonly ContentBlock[], cancelled: AbortSignal): Promise<PromptResult> {
    const message = toUserMessage(prompt);
    const typed = slashCommandIn(typedText(message));
    if (this.controls.interrupted && typed?.name === RESUME.name) return this.resume(cancelled);
    const command = typed && this.controls.find(typed.name);
    return this.#runRemarked(cancelled, async (signal) => {
      if (!command) return this.#runTurn(message, signal);
      await this.#prepare(signal);
      return this.controls.run(command, typed, signal);
    });
  }

  resume(cancelled: AbortSignal): Promise<PromptResult> {
    return this.#runRemarked(cancelled, async (signal) =>
      this.#runTurn(await this.#interruptedTurn(), signal).finally(() => this.controls.followInterruption()),
    );
  }

  checkModel(cancelled: AbortSignal): Promise<ModelCheck> {
    const { provider } = this.#choices.forTurn();
    return this.#slot.run(cancelled, (signal) =>
      tryToolCall({ ...this.#deps, provider }, this.#sessionTools.attached, signal),
    );
  }

  /** Starts the session's MCP servers as a turn would, and says what became of each. */
  checkServers(cancelled: AbortSignal): Promise<readonly ServerCheck[]> {
    const { admission } = this.#deps;
    const { provider } = this.#choices;
    const request: TurnRequest = { kind: "turn", session: this.session, provider, promptBytes: 0, turnId: undefined };
    return this.#slot.run(cancelled, async (signal) => {
      const work = await admission.admit(request, signal);
      return (await this.#sessionTools.catalogue(work, signal)).servers ?? [];
    });
  }

  /** Sends the history to the client in order, and reports a turn that a crash left open or a question that awaits its answer. */
  replay(cancelled: AbortSignal): Promise<LoadResult["_meta"]["garrison"]> {
    return this.#slot.run(cancelled, async () => {
      await this.#record.owed.catchUp();
      const { client } = this.#sessionTools;
      for (const seen of this.#record.replay()) {
        if ("notice" in seen) client.notice(this.session.id, seen.notice);
        else await abortable(client.update(this.session.id, seen.update), cancelled);
      }
      if (this.#record.spend().input > 0) await abortable(this.controls.reportUsage(), cancelled);
      const open = this.#record.openTurn();
      this.controls.interrupted = open !== undefined;
      if (open) return { interruptedTurn: { turnId: open.id, startedAt: new Date(open.startedAt).toISOString() } };
      return { question: this.#deps.features.flatMap((feature) => feature.openQuestion?.(this.session.id) ?? [])[0] };
    });
  }

  abandon(cancelled: AbortSignal): Promise<string> {
    return this.#slot.run(cancelled, () => this.#abandon());
  }

  async close(): Promise<void> {
    const sessionTools = this.#sessionTools;
    sessionTools.leaving = true;
    await this.cancel();
    await sessionTools.close();
  }

  /** Tries again to store what met a failed store. It returns true once nothing is owed. */
  settle(): boolean {
    this.#record.owed.retry();
    return !this.#record.owed.any;
  }

  /** Resolves once whatever was running has ended. */
  cancel(reason?: Error): Promise<void> {
    return this.#slot.cancel(reason);
  }

  async #abandon(): Promise<string> {
    const { outbox } = this.#deps;
    const turn = await this.#interruptedTurn();
    const entry = await abandonedEntry(this.session, this.#choices.provider, turn);
    await this.#record.closeInterrupted(turn.id, "abandoned", () => outbox.add(entry));
    await outbox.flush();
    this.controls.followInterruption();
    return turn.id;
  }

  /** Waits for the greeting, and for the repositories that decide which providers are approved. */
  async #prepare(signal: AbortSignal): Promise<void> {
    await abortable(this.#greeted, signal).catch(() => {});
    await searchRepositories(this.session, signal)?.catch(() => {});
  }

  async #runTurn(start: UserMessage | OpenTurn, signal: AbortSignal): Promise<PromptResult> {
    await this.#prepare(signal);
    const { provider, notice } = this.#choices.forTurn();
    if (notice !== undefined && notice !== this.#providerNotice)
      this.#sessionTools.client.notice(this.session.id, { severity: "info", text: notice });
    this.#providerNotice = notice;
    this.controls.followModel();
    return new Turn(
      {
        ...this.#deps,
        provider,
        session: this.session,
        record: this.#record,
        sessionTools: this.#sessionTools,
        mode: () => this.#choices.mode,
        signal,
      },
      start,
    ).run();
  }

  async #interruptedTurn(): Promise<OpenTurn> {
    await this.#record.owed.catchUp();
    const open = this.#record.openTurn();
    if (!open) throw new RpcError(CODE.noInterruptedTurn, "This session has no interrupted turn.");
    return open;
  }

  /** An early ending or an error is only in the prompt's reply, so it is kept for the replay. */
  #runRemarked(cancelled: AbortSignal, task: (signal: AbortSignal) => Promise<PromptResult>): Promise<PromptResult> {
    return this.#slot.run(cancelled, async (signal) => {
      try {
        const result = await task(signal);
        const stopped = this.stopping && result.stopReason === "cancelled";
        const ending = stopped ? STOPPED : endingRemark(result.stopReason);
        if (ending) this.#record.remark(ending);
        return result;
      } catch (error) {
        this.#record.remark(failureRemark(error));
        throw error;
      }
    });
  }
}
