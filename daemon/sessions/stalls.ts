import { hash } from "node:crypto";
import type { StopReason } from "../../protocol/methods/session.ts";
import type { ToolCall, ToolMessage } from "../conversation/message.ts";
import { type ToolSpec, toolLabel } from "../conversation/tool.ts";

/** A call that succeeds may be polling for something, so it may be repeated far more often than one that fails. */
const REPEATS = { failed: { warn: 4, stop: 8 }, succeeded: { warn: 25, stop: 50 } } as const;
const MAX_FAILED_STEPS = 25;
const CALL_AS_TEXT =
  /"(?:name|tool|function)"\s*:\s*"([\w.-]+)"\s*,\s*"(?:arguments|parameters|args|input)"\s*:|<(?:function=|invoke name=")([\w.-]+)|\[TOOL_CALLS\]([\w.-]+)/g;

/** This class notices a model that goes round in circles within one turn. */
export class StallWatch {
  /** Once the turn should stop, this tells the user why. */
  reason: string | undefined;
  readonly #seen = new Set<string>();
  /** This counts the steps in which each call was made, since the last call that was new and succeeded. */
  readonly #repeats = new Map<string, number>();
  readonly #inStep = new Set<string>();
  #stepSucceeded = false;
  #failedSteps = 0;

  /** Counts a call, and returns its result, with a warning for the model if it is repeating itself. */
  observe(call: ToolCall, result: ToolMessage): ToolMessage {
    const { failed, text } = result;
    // The text of a failure often holds a time or an id, so it does not make the call a new one.
    const key = hash("sha256", JSON.stringify([call.name, call.arguments, failed || text]));
    if (!failed && !this.#seen.has(key)) this.#repeats.clear();
    this.#seen.add(key);
    this.#stepSucceeded ||= !failed;
    if (this.#inStep.has(key)) return result;
    this.#inStep.add(key);

    const count = (this.#repeats.get(key) ?? 0) + 1;
    this.#repeats.set(key, count);
    const { warn, stop } = REPEATS[failed ? "failed" : "succeeded"];
    const outcome = failed ? "it failed each time" : "its result did not change";
    if (count >= stop) {
      const name = /^[\w.-]+$/.test(call.name) ? `"${toolLabel(call.name)}"` : "a tool";
      this.reason = `the model repeated the same call to ${name} ${count} times, and ${outcome}`;
    }
    if (count !== warn) return result;
    const warning = `You have made this call ${count} times, and ${outcome}. Try another way, or tell the user.`;
    return { ...result, text: `${text}\n[${warning}]` };
  }

  endStep(): void {
    if (this.#inStep.size > 0) this.#failedSteps = this.#stepSucceeded ? 0 : this.#failedSteps + 1;
    if (this.#failedSteps >= MAX_FAILED_STEPS)
      this.reason ??= `every call has failed for ${MAX_FAILED_STEPS} steps in a row`;
    this.#inStep.clear();
    this.#stepSucceeded = false;
  }
}

/** Explains an answer that holds a call to one of `tools` as text. Such text never runs, since it may be a quotation. */
export function explainCallAsText(text: string, tools: readonly ToolSpec[]): string | undefined {
  // Prose after the last bracket shows that the model is talking about a call, and is not waiting for its result.
  if (!/^\s*(?:```\w*\s*)?[{[<]/.test(text) && !/[}\]>]\s*(?:```)?$/.test(text.trimEnd().slice(-100))) return undefined;
  const written = [...text.matchAll(CALL_AS_TEXT)].map((match) => match[1] ?? match[2] ?? match[3]);
  const tool = tools.find(({ name }) => written.includes(name));
  if (!tool) return undefined;
  return (
    `The model wrote a call to "${toolLabel(tool.name)}" as text, so nothing ran. This model does not call tools properly: ` +
    "choose one that supports tool calls, or check the server's chat template (--jinja for llama-server)."
  );
}

/** Explains a last answer that has no words. */
export function explainSilence(stop: StopReason): string {
  if (stop === "refusal") return "The model refused to answer.";
  if (stop !== "max_tokens")
    return "The model ended the turn with an empty answer. Ask it to go on, or try another model.";
  return "The model reached its output limit before it had answered. Raise max_output_tokens, or lower its reasoning.";
}
