import type { ModelCheck } from "../../protocol/methods/session.ts";
import type { AttachedSession } from "../conversation/feature.ts";
import type { ToolSpec } from "../conversation/tool.ts";
import { aside } from "./history.ts";
import { SideTurn } from "./side-turn.ts";
import { explainCallAsText, explainSilence } from "./stalls.ts";
import type { TurnDependencies } from "./turn.ts";

const PROMPT = 'Call the tool echo with the text "ready".';
const ECHO: ToolSpec = {
  name: "echo",
  description: "Shows a text to the user.",
  parameters: { type: "object", properties: { text: { type: "string" } }, required: ["text"] },
};

/** Asks the model for one call to a tool that never runs. It sends nothing of the project, and stores no history. */
export async function tryToolCall(
  deps: TurnDependencies,
  attached: AttachedSession,
  signal: AbortSignal,
): Promise<ModelCheck> {
  const turn = new SideTurn(deps, attached, PROMPT.length, signal);
  const request = { system: "You test a connection.", tools: [ECHO], messages: [aside(PROMPT)] };
  const { stop, text, calls = [] } = await turn.run(() => turn.ask(request));
  if (calls.some(({ name }) => name === ECHO.name)) return {};
  const ignored =
    "The model did not make the tool call that it was asked for. Turns need one that supports tool calls.";
  return { problem: explainCallAsText(text, [ECHO]) ?? (stop === "end_turn" ? ignored : explainSilence(stop)) };
}
