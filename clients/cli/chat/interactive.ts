import { type ContentBlock, type Mode, type PromptResult, STOP_MESSAGES } from "../../../protocol/methods/session.ts";
import { slashCommandIn } from "../../../protocol/methods/slash-command.ts";
import type { SessionUpdate } from "../../../protocol/methods/update.ts";
import { CODE, DECISION_CODE, RpcError } from "../../../protocol/rpc/errors.ts";
import { messageOf } from "../../../system/errors.ts";
import { EXIT, UsageError } from "../../../system/exit.ts";
import { VERSION } from "../../../system/version.ts";
import { SessionState } from "../../sdk/chat/session-state.ts";
import type { GarrisonClient, TurnListener } from "../../sdk/client.ts";
import { withDaemon } from "../daemon.ts";
import { print } from "../output.ts";
import { approve } from "./approval.ts";
import { allCommands, KEYS_HELP } from "./commands.ts";
import { attachmentsOf } from "./input/mentions.ts";
import { openingOf, openSession, type SessionOptions } from "./session.ts";
import { Terminal } from "./terminal.ts";
import { argumentsOf, nextMode, statusLine } from "./view/controls.ts";
import type { Conversation } from "./view/conversation.ts";

const HINTS = "/help lists commands and keys. @ attaches a file, Esc interrupts, Ctrl-D leaves.";
const AFTER_A_CRASH = [
  { key: "r", label: "Resume it" },
  { key: "a", label: "Abandon it" },
];

export function chatInteractively(first: string | undefined, options: SessionOptions): Promise<number> {
  let chat: Chat | undefined;
  const onUpdate = (update: SessionUpdate): void => chat?.show(update);
  return withDaemon(
    (client) => {
      chat = new Chat(client, options);
      return chat.run(first);
    },
    { onUpdate, reconnect: "always" },
  );
}

/** A Chat takes the user's messages in turn, and sends each to one session. */
class Chat {
  readonly #client: GarrisonClient;
  readonly #options: SessionOptions;
  readonly #state = new SessionState();
  readonly #terminal: Terminal;
  readonly #view: Conversation;
  #sessionId = "";
  /** The history that is being replayed is on the screen already. */
  #reloading = false;

  constructor(client: GarrisonClient, options: SessionOptions) {
    this.#client = client;
    this.#options = options;
    this.#terminal = new Terminal({
      commands: () =>
        allCommands(this.#state.commands).map(({ name, description }) => ({ text: `/${name}`, about: description })),
      argumentsOf: (command) => argumentsOf(this.#state, command),
      statusLine: () => statusLine(this.#state),
      onNextMode: () => void this.#setMode(nextMode(this.#state)).catch((error: unknown) => this.#report(error)),
      onGiveUp: () => process.exit(EXIT.interrupted),
    });
    this.#view = this.#terminal.conversation;
  }

  show(update: SessionUpdate): void {
    this.#state.take(update);
    if (this.#reloading) return;
    if (update.sessionUpdate === "user_message_chunk" && update.content.type === "text")
      this.#terminal.editor.remember(update.content.text);
    this.#view.show(update);
  }

  async run(first: string | undefined): Promise<number> {
    const terminal = this.#terminal;
    this.#view.note(`Garrison ${VERSION} in ${process.cwd()}\n${HINTS}`, "dim");
    const { sessionId, interrupted, choices } = await openSession(this.#client, this.#options);
    this.#sessionId = sessionId;
    this.#state.open(choices);
    this.#view.end();
    process.once("exit", () => terminal.close()).once("SIGTERM", () => process.exit(EXIT.interrupted));
    terminal.open();
    try {
      const settled =
        !interrupted || this.#afterCrash(this.#options.resume).catch((error: unknown) => this.#report(error));
      if ((await settled) === false) return EXIT.interrupted;
      terminal.editor.remember(first ?? "");
      for (
        let text = first || (await terminal.nextMessage());
        text !== undefined;
        text = await terminal.nextMessage()
      ) {
        if (/^\/(exit|quit)$/i.test(text)) break;
        await this.#take(text).catch((error: unknown) => this.#report(error));
      }
    } finally {
      terminal.close();
    }
    print(`\nTo go on later: garrison chat --session ${sessionId}`);
    return EXIT.ok;
  }

  async #take(text: string): Promise<void> {
    const command = slashCommandIn(text);
    if (command?.name === "exit") throw new UsageError("Nothing was sent, because /exit takes nothing after it.");
    const unknown = await this.#state.unknownCommand(text, allCommands());
    if (unknown) throw new UsageError(`${unknown} To send it as a prompt, press Up and put a word before it.`);
    const prompt: ContentBlock[] = [{ type: "text", text }, ...attachmentsOf(text, process.cwd())];
    for (const content of prompt) this.#view.show({ sessionUpdate: "user_message_chunk", content });

    const send = (): Promise<void> => this.#turn((listener) => this.#client.prompt(this.#sessionId, prompt, listener));
    await send().catch(async (error: unknown) => {
      if (!(error instanceof RpcError && error.code === DECISION_CODE.turn_interrupted)) throw error;
      if (await this.#afterCrash(false)) await send();
    });
    if (command?.name === "help") this.#answer(KEYS_HELP);
  }

  async #turn(start: (listener: TurnListener) => Promise<PromptResult>): Promise<void> {
    const terminal = this.#terminal;
    const { stopReason, _meta } = await terminal.working((signal) =>
      this.#holding(() =>
        start({
          signal,
          onUpdate: (update) => this.show(update),
          onPermission: (request, unwanted) => approve(terminal, request, unwanted),
        }),
      ),
    );
    const ending = STOP_MESSAGES[stopReason];
    if (ending) this.#view.note(ending, "yellow");
    // What was typed ahead is no answer to a question that the user has not read.
    if (stopReason !== "end_turn" || _meta.garrison.question) terminal.unqueue();
  }

  /** Runs a request, and takes the session back first if another client has loaded it. */
  async #holding<Result>(request: () => Promise<Result>): Promise<Result> {
    try {
      return await request();
    } catch (error) {
      if (!(error instanceof RpcError && error.code === CODE.unknownSession)) throw error;
    }
    this.#reloading = true;
    const loading = this.#client.call("session/load", { sessionId: this.#sessionId, ...openingOf(this.#options) });
    this.#state.open(
      await loading.finally(() => {
        this.#reloading = false;
      }),
    );
    this.#view.note("Another client had taken this session. The model also knows what was said there.", "dim");
    return request();
  }

  /** Resumes or abandons an interrupted turn. Returns false if the user does neither. */
  async #afterCrash(resume = false): Promise<boolean> {
    const terminal = this.#terminal;
    const sessionId = this.#sessionId;
    const answer = resume
      ? { key: "r" }
      : await terminal.working((signal) => terminal.ask("The last turn was interrupted.", AFTER_A_CRASH, signal));
    if (answer?.key === "r") await this.#turn((listener) => this.#client.resume(sessionId, listener));
    else if (answer) await this.#client.call("_garrison/session/abandon", { sessionId });
    return answer !== undefined;
  }

  async #setMode(mode: Mode | undefined): Promise<void> {
    if (!mode) return;
    await this.#holding(() => this.#client.setMode(this.#sessionId, mode.id));
    this.#state.modeId = mode.id;
    this.#terminal.refresh();
  }

  #answer(text: string): void {
    this.#view.show({ sessionUpdate: "agent_message_chunk", content: { type: "text", text } });
    this.#view.end();
  }

  #report(error: unknown): void {
    const inWords: Record<number, string> = {
      [CODE.unknownSession]: "This session has been deleted. Leave with Ctrl-D, and run `garrison chat` for a new one.",
      [CODE.turnRunning]: "Another client is taking a turn in this session. When it has ended, press Up and Enter.",
      [CODE.cancelled]: "Cancelled.",
    };
    this.#view.note((error instanceof RpcError && inWords[error.code]) || messageOf(error), "red");
    this.#terminal.unqueue();
  }
}
