import type { Mode } from "../../../../protocol/methods/session.ts";
import type { SessionState } from "../../../sdk/chat/session-state.ts";
import type { Choice } from "../input/menu.ts";
import { type Line, span } from "../screen/styled.ts";

export function nextMode({ modes, modeId }: SessionState): Mode | undefined {
  return modes[(modes.findIndex(({ id }) => id === modeId) + 1) % modes.length];
}

export function argumentsOf({ modes, model }: SessionState, command: string): Choice[] {
  if (command === "mode")
    return modes.map(({ name, description }) => ({ text: name.toLowerCase(), about: description }));
  if (command !== "model" || !model) return [];
  return model.options.map(({ value, description }) => ({
    text: value,
    about: value === model.currentValue ? "in use" : description,
  }));
}

/** The mode comes first, so that a narrow terminal never hides that edits are accepted unasked. */
export function statusLine({ modes, modeId, model, context, cost }: SessionState): Line {
  const mode = modes.find(({ id }) => id === modeId);
  const parts = [
    mode && span(mode.name, mode.id === "default" ? "dim" : "yellow"),
    model && span(model.currentValue, "dim"),
    context && span(context.text, context.nearlyFull ? "yellow" : "dim"),
    cost && span(cost, "dim"),
  ];
  return parts.flatMap((part) => part || []).flatMap((part, index) => [span(index > 0 ? " · " : "  ", "dim"), part]);
}
