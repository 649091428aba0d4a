import { setTimeout as sleep } from "node:timers/promises";
import { closest, distance } from "fastest-levenshtein";
import type { ConfigOption, Mode, SessionChoices } from "../../../protocol/methods/session.ts";
import { slashCommandIn } from "../../../protocol/methods/slash-command.ts";
import type { AvailableCommand, SessionUpdate } from "../../../protocol/methods/update.ts";

const NEARLY_FULL = 80;
const COMMANDS_WAIT_MS = 2000;
const POLL_MS = 20;

/** SessionState is what the daemon has said of a session: its commands, mode, model, context and cost. */
export class SessionState {
  /** These are absent until the daemon has listed them. */
  commands: readonly AvailableCommand[] | undefined;
  modes: readonly Mode[] = [];
  modeId: string | undefined;
  model: ConfigOption | undefined;
  #usage: Extract<SessionUpdate, { sessionUpdate: "usage_update" }> | undefined;

  open({ modes, configOptions = [] }: Partial<SessionChoices>): void {
    this.modes = modes?.availableModes ?? [];
    this.modeId = modes?.currentModeId;
    this.#configure(configOptions);
  }

  take(update: SessionUpdate): void {
    if (update.sessionUpdate === "available_commands_update") this.commands = update.availableCommands;
    else if (update.sessionUpdate === "current_mode_update") this.modeId = update.currentModeId;
    else if (update.sessionUpdate === "config_option_update") this.#configure(update.configOptions);
    else if (update.sessionUpdate === "usage_update") this.#usage = update;
  }

  get context(): { readonly text: string; readonly nearlyFull: boolean } | undefined {
    const { used = 0, size = 0 } = this.#usage ?? {};
    if (size === 0) return undefined;
    const percent = Math.round((100 * used) / size);
    return { text: `context ${percent}% of ${Math.round(size / 1000)}k`, nearlyFull: percent >= NEARLY_FULL };
  }

  get cost(): string | undefined {
    const amount = this.#usage?.cost?.amount;
    return amount === undefined ? undefined : `$${amount.toFixed(amount > 0 && amount < 0.01 ? 4 : 2)}`;
  }

  /** Says why a message is held back, if it starts with a command that is neither the daemon's nor the client's `own`. */
  async unknownCommand(text: string, own: readonly AvailableCommand[] = []): Promise<string | undefined> {
    const name = slashCommandIn(text)?.name;
    if (name === undefined) return undefined;
    // The daemon lists its commands just after the session opens, which a first message can beat.
    for (let waited = 0; !this.commands && waited < COMMANDS_WAIT_MS; waited += POLL_MS) await sleep(POLL_MS);
    const names = [...(this.commands ?? []), ...own].map((each) => each.name);
    if (names.includes(name)) return undefined;
    if (this.commands && !names.includes("help"))
      return `The running daemon is too old to know /${name}, so nothing was sent. Run \`garrison restart\`, and open the chat again.`;
    // Other agents' commands are no slips of the finger: /init is not meant for /exit.
    const nearest = closest(
      name,
      names.filter((each) => each[0] === name[0]),
    );
    const advice = nearest && distance(name, nearest) <= 2 ? `Did you mean /${nearest}?` : "/help lists the commands.";
    return `There is no command /${name}, so nothing was sent. ${advice}`;
  }

  #configure(options: readonly ConfigOption[]): void {
    this.model = options.find(({ id }) => id === "model") ?? this.model;
    this.modeId = options.find(({ id }) => id === "mode")?.currentValue ?? this.modeId;
  }
}
