import type { PromptResult, SessionChoices } from "../../protocol/methods/session.ts";
import type { SlashCommand } from "../../protocol/methods/slash-command.ts";
import type { AvailableCommand, SessionUpdate } from "../../protocol/methods/update.ts";
import type { SessionTools } from "../admission/tool/session-tools.ts";
import { searchRepositories } from "../admission/work.ts";
import type { Session } from "../conversation/session.ts";
import { failureOf } from "../store/database.ts";
import { type Choices, labelOf } from "./choices.ts";
import type { Command } from "./commands/command.ts";
import { ABANDON, COMMANDS, RESUME, runCommand } from "./commands/index.ts";
import { usageUpdate } from "./history.ts";
import type { SessionRecord } from "./record.ts";
import type { TurnDependencies } from "./turn.ts";

export interface ControlsSetting {
  readonly deps: TurnDependencies;
  readonly session: Session;
  readonly record: SessionRecord;
  readonly choices: Choices;
  /** This gives the tools of the client that holds the session now. */
  tools(): SessionTools;
  abandon(): Promise<unknown>;
}

/** These are a session's controls as its client sees them: the commands, the mode, the model and the usage. */
export class Controls {
  /** The client was told at its load that a turn is interrupted, and nothing has closed that since. */
  interrupted = false;
  readonly #setting: ControlsSetting;
  /** This is the model that the client was last told of. */
  #toldModel: string | undefined;

  constructor(setting: ControlsSetting) {
    this.#setting = setting;
  }

  /** Returns the modes and models, for an answer to the client. */
  describe(): SessionChoices {
    const { choices } = this.#setting;
    this.#toldModel = labelOf(choices.provider);
    return choices.describe();
  }

  /** Changes the mode at once, or the model from the next turn on, and tells the client. */
  async choose(what: "mode" | "model", value: string): Promise<void> {
    const { choices, session, record, tools } = this.#setting;
    if (what === "mode") {
      await choices.setMode(value);
      void this.#send({ sessionUpdate: "current_mode_update", currentModeId: choices.mode });
    } else {
      await searchRepositories(session, tools().closed);
      await choices.setModel(value);
      if (!record.inTurn) void this.reportUsage();
    }
    this.#offerChoices();
  }

  /** Tells the client if a change to the policy has made another model the default. */
  followModel(): void {
    if (this.#toldModel !== undefined && this.#toldModel !== labelOf(this.#setting.choices.provider))
      this.#offerChoices();
  }

  reportUsage(): Promise<void> {
    const { choices, record } = this.#setting;
    return this.#send(usageUpdate(choices.provider, record.contextUsed(), record.spend().usd));
  }

  offerCommands(): void {
    void this.#send({ sessionUpdate: "available_commands_update", availableCommands: this.#available() });
  }

  /** Withdraws the commands for an interrupted turn, once that is closed. */
  followInterruption(): void {
    if (!this.interrupted) return;
    failureOf(() => {
      this.interrupted = this.#setting.record.openTurn() !== undefined;
    });
    if (!this.interrupted) this.offerCommands();
  }

  find(name: string): Command | undefined {
    if (!this.interrupted || name !== ABANDON.name) return COMMANDS.find((command) => command.name === name);
    return {
      ...ABANDON,
      run: () => this.#setting.abandon().then(() => ({ text: "The interrupted turn is given up." })),
    };
  }

  run(command: Command, typed: SlashCommand, signal: AbortSignal): Promise<PromptResult> {
    const { deps, session, record, choices, tools } = this.#setting;
    return runCommand(
      {
        deps,
        session,
        record,
        choices,
        signal,
        sessionTools: tools(),
        available: this.#available(),
        choose: (what, value) => this.choose(what, value),
        reportUsage: () => this.reportUsage(),
      },
      command,
      typed,
    );
  }

  #available(): AvailableCommand[] {
    return [
      ...(this.interrupted ? [RESUME, ABANDON] : []),
      ...COMMANDS.map(({ name, description, input }) => ({ name, description, input })),
      ...this.#setting.deps.features.flatMap(({ commands = [] }) => commands),
    ];
  }

  #offerChoices(): void {
    void this.#send({ sessionUpdate: "config_option_update", configOptions: this.describe().configOptions });
  }

  #send(update: SessionUpdate): Promise<void> {
    return this.#setting.tools().client.update(this.#setting.session.id, update);
  }
}
