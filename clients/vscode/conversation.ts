import type { ContentBlock, ModeId, PromptResult } from "../../protocol/methods/session.ts";
import type { PermissionAnswer, PermissionRequest } from "../../protocol/methods/update.ts";
import { CODE, DECISION_CODE, RpcError } from "../../protocol/rpc/errors.ts";
import { onAbort } from "../../system/abort.ts";
import { messageOf } from "../../system/errors.ts";
import type { TurnListener } from "../sdk/client.ts";
import type { ChoicesItem, Item } from "./messages.ts";
import { type HeldSession, isUnknownSession, Session, type SessionOptions, type StoredSession } from "./session.ts";

const AFTER_A_CRASH: ChoicesItem = {
  type: "choices",
  text: "The last turn was interrupted.",
  choices: [
    { id: "resume", label: "Resume" },
    { id: "abandon", label: "Abandon" },
  ],
};
const IN_WORDS: Readonly<Record<number, string>> = {
  [CODE.turnRunning]: "Another client is taking a turn in this session. Try again when it has ended.",
  [DECISION_CODE.turn_interrupted]: "Nothing was sent. Resume or abandon the interrupted turn first.",
};

/**
 * A Conversation takes the turns of the session that the chat shows. A failure becomes an item or a reason, never a
 * rejection.
 */
export class Conversation {
  session: Session;
  readonly #options: SessionOptions;
  readonly #approvals = new Map<number, (id: string, reason?: string) => void>();
  #work: { readonly stop: AbortController; readonly done: Promise<unknown> } | undefined;
  /** This holds the session of the turn that is running. */
  #running: HeldSession | undefined;
  #endedPlainly = false;

  constructor(options: SessionOptions, stored: StoredSession | undefined) {
    this.#options = options;
    this.session = new Session(options, stored);
  }

  get busy(): boolean {
    return this.#work !== undefined;
  }

  /** These are the transcript's items, and then the buttons of an interrupted turn or an open question. */
  get items(): readonly Item[] {
    const { transcript, interrupted, question } = this.session;
    if (this.busy) return transcript.items;
    if (interrupted) return [...transcript.items, AFTER_A_CRASH];
    const choices = (question?.choices ?? []).map((label) => ({ id: label, label }));
    return choices.length > 0 ? [...transcript.items, { type: "choices", choices }] : transcript.items;
  }

  /** Waits for any turn to end, and says whether the last one did so with no failure, cancellation or question. */
  async finished(): Promise<boolean> {
    await this.#work?.done;
    return this.#endedPlainly;
  }

  /** Brings back the stored session or opens a new one, so that its mode and model are known before a message. */
  async open(): Promise<void> {
    const { session } = this;
    await session.open().catch((error: unknown) => this.#warn(session, error));
  }

  /** Sends a message. If it is held back, this returns the reason, so that the user can have the words again. */
  async send(text: string, attachments: readonly ContentBlock[] = []): Promise<string | undefined> {
    if (this.busy) return "A turn is running. Send this once it has ended.";
    return this.#run((session, signal) =>
      session
        .catchUp()
        .then(() => session.holding((held) => this.#prompt(held, text, attachments, signal)))
        .catch(inWords),
    );
  }

  choose(index: number, id: string, reason?: string): void {
    const item = this.items[index];
    this.#approvals.get(index)?.(id, reason);
    if (item?.type !== "choices" || !item.choices.some((choice) => choice.id === id)) return;
    const { session } = this;
    const sending = item === AFTER_A_CRASH ? this.#settle(id === "resume") : this.send(id);
    void sending.then((unsent) => unsent && this.#warn(session, new Error(unsent)));
  }

  /** Sets the mode at once, or the model from the next turn on. */
  async select(what: "mode" | "model", id: string): Promise<void> {
    const { session } = this;
    await session
      .holding<unknown>(({ client, sessionId }) =>
        what === "mode" ? client.setMode(sessionId, id as ModeId) : client.setModel(sessionId, id),
      )
      .catch((error: unknown) => this.#warn(session, error));
  }

  cancel(): void {
    this.#work?.stop.abort();
  }

  /** Ends any turn, and goes to an earlier session, or else to a new one. */
  async switchTo(stored?: StoredSession): Promise<void> {
    await this.close();
    this.session = new Session(this.#options, stored);
    this.#options.store(stored);
    this.#options.onChange();
    await this.open();
  }

  async close(): Promise<void> {
    // A cancel alone would be sealed as the user's no to an open approval.
    const running = this.#running;
    if (running) await running.client.call("session/close", { sessionId: running.sessionId }).catch(() => {});
    this.cancel();
    await this.#work?.done;
    this.session.close();
  }

  #run(work: (session: Session, signal: AbortSignal) => Promise<string | undefined>): Promise<string | undefined> {
    const { session } = this;
    const stop = new AbortController();
    this.#endedPlainly = false;
    const done = work(session, stop.signal).finally(() => {
      this.#work = undefined;
      session.transcript.stopOpenCalls();
      this.#options.onChange();
    });
    this.#work = { stop, done };
    this.#options.onChange();
    return done;
  }

  /** Shows a message and takes its turn. It rejects, with the message taken off again, if the session is not held. */
  async #prompt(
    held: HeldSession,
    text: string,
    attachments: readonly ContentBlock[],
    signal: AbortSignal,
  ): Promise<string | undefined> {
    const { state, transcript } = this.session;
    const unknown = await state.unknownCommand(text);
    if (unknown) return `${unknown} To send it as a prompt, put a word before it.`;
    const prompt: ContentBlock[] = [{ type: "text", text }, ...attachments];
    const at = transcript.items.length;
    for (const block of prompt) transcript.prompt(block, held.cwd);
    try {
      await this.#turn(held, signal, (listener) => held.client.prompt(held.sessionId, prompt, listener));
      return undefined;
    } catch (error) {
      if (!isUnknownSession(error)) return this.#afterFailure(error, text);
      transcript.items.splice(at, 1);
      throw error;
    }
  }

  /** Resumes or abandons an interrupted turn, unless another client has done so. */
  #settle(resume: boolean): Promise<string | undefined> {
    return this.#run((session, signal) =>
      session
        .holding(async (held) => {
          const { client, sessionId } = held;
          if (!session.interrupted) return undefined;
          if (resume) await this.#turn(held, signal, (listener) => client.resume(sessionId, listener));
          else await client.call("_garrison/session/abandon", { sessionId });
          session.interrupted = false;
          return undefined;
        })
        .catch((error: unknown) => this.#afterFailure(error)),
    );
  }

  async #turn(
    held: HeldSession,
    signal: AbortSignal,
    start: (listener: TurnListener) => Promise<PromptResult>,
  ): Promise<void> {
    const { session } = this;
    this.#options.onChange();
    this.#running = held;
    try {
      signal.throwIfAborted();
      const { stopReason, _meta } = await start({
        signal,
        onUpdate: (update) => session.show(update),
        onPermission: (request, unwanted) => this.#approve(held.cwd, request, unwanted),
      });
      const { command, question } = _meta.garrison;
      if (command === undefined || command === "abandon") session.interrupted = false;
      if (command === undefined || command === "clear") session.question = question;
      this.#endedPlainly = stopReason === "end_turn" && !question && !signal.aborted;
      session.transcript.end(stopReason);
    } catch (error) {
      if (error !== signal.reason && Object(error).code !== CODE.cancelled) throw error;
      session.transcript.end("cancelled");
    } finally {
      this.#running = undefined;
    }
  }

  /** Shows why a turn failed. It returns a reason instead if the daemon has no trace of the message `text`. */
  async #afterFailure(error: unknown, text?: string): Promise<string | undefined> {
    const { session } = this;
    const { code } = Object(error);
    // A resumed turn that then failed has ended; a refused one is still on offer.
    if (code === CODE.turnFailed) [session.interrupted, session.question] = [false, undefined];
    if (code === CODE.internal || code === DECISION_CODE.turn_interrupted) {
      // The daemon may have gone away, and its store knows how far the turn got.
      const reloaded = await session.reload().catch(() => undefined);
      const stored = session.transcript.items.findLast((item) => item.type === "user");
      if (reloaded && text !== undefined && (code !== CODE.internal || stored?.text !== text)) return inWords(error);
      if (reloaded && session.interrupted) return undefined;
    }
    this.#warn(session, error);
    return undefined;
  }

  #approve(root: string, { toolCall, options }: PermissionRequest, unwanted: AbortSignal): Promise<PermissionAnswer> {
    const { transcript } = this.session;
    const index = transcript.call(toolCall, root);
    transcript.setChoices(
      index,
      options.map(({ optionId, name }) => ({ id: optionId, label: name })),
    );
    this.#options.onChange();
    return new Promise((resolve) => {
      const answer = (id: string, reason?: string): void => {
        this.#approvals.delete(index);
        transcript.setChoices(index);
        this.#options.onChange();
        const optionId = options.find((option) => option.optionId === id)?.optionId ?? "reject_once";
        resolve({ optionId, reason: (optionId === "reject_once" && reason?.trim()) || undefined });
      };
      this.#approvals.set(index, answer);
      onAbort(unwanted, () => answer("reject_once"));
    });
  }

  #warn(session: Session, error: unknown): void {
    session.transcript.add({ type: "warning", text: inWords(error) });
    this.#options.onChange();
  }
}

function inWords(error: unknown): string {
  return (error instanceof RpcError && IN_WORDS[error.code]) || messageOf(error);
}
