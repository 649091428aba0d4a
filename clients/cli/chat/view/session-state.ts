import type { ConfigOption, Mode, SessionChoices } from "../../../../protocol/methods/session.ts";
import type { AvailableCommand, SessionUpdate } from "../../../../protocol/methods/update.ts";
import type { Choice } from "../input/menu.ts";
import { type Line, span } from "../screen/styled.ts";

const NEARLY_FULL = 80;

/** SessionState is what the daemon has said of a session: its commands, mode, model, context and cost. */
export class SessionState {
  /** These are absent until the daemon has listed them. */
  commands: readonly AvailableCommand[] | undefined;
  modes: readonly Mode[] = [];
  modeId: string | undefined;
  #model: ConfigOption | undefined;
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

  get nextMode(): Mode | undefined {
    return this.modes[(this.modes.findIndex(({ id }) => id === this.modeId) + 1) % this.modes.length];
  }

  argumentsOf(command: string): Choice[] {
    if (command === "mode")
      return this.modes.map(({ name, description }) => ({ text: name.toLowerCase(), about: description }));
    if (command !== "model" || !this.#model) return [];
    const { options, currentValue } = this.#model;
    return options.map(({ value, description }) => ({
      text: value,
      about: value === currentValue ? "in use" : description,
    }));
  }

  /** The mode comes first, so that a narrow terminal never hides that edits are accepted unasked. */
  statusLine(): Line {
    const mode = this.modes.find(({ id }) => id === this.modeId);
    const { used = 0, size = 0, cost } = this.#usage ?? {};
    const percent = size > 0 ? Math.round((100 * used) / size) : 0;
    const parts = [
      mode && span(mode.name, mode.id === "default" ? "dim" : "yellow"),
      this.#model && span(this.#model.currentValue, "dim"),
      size > 0 && span(`context ${percent}% of ${Math.round(size / 1000)}k`, percent >= NEARLY_FULL ? "yellow" : "dim"),
      cost && span(`$${cost.amount.toFixed(cost.amount > 0 && cost.amount < 0.01 ? 4 : 2)}`, "dim"),
    ];
    return parts.flatMap((part) => part || []).flatMap((part, index) => [span(index > 0 ? " · " : "  ", "dim"), part]);
  }

  #configure(options: readonly ConfigOption[]): void {
    this.#model = options.find(({ id }) => id === "model") ?? this.#model;
    this.modeId = options.find(({ id }) => id === "mode")?.currentValue ?? this.modeId;
  }
}
