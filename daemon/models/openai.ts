import * as z from "zod";
import type { RemoteProvider } from "../../protocol/provider.ts";
import type { FillIn } from "../conversation/fill-in.ts";
import { type Dialect, type Operation, type Reading, tokenCount } from "./dialect.ts";
import { fillInPrompt } from "./fill-in-prompt.ts";
import { sendableHistory } from "./history.ts";
import { fillInTemperature, isOpenaiReasoningModel } from "./model-names.ts";

const text = z.string().nullish();
const message = z.object({ content: text, refusal: text, reasoning: text, reasoning_content: text }).nullish();
const reply = z.object({
  choices: z.array(z.object({ delta: message, message, text, finish_reason: text })).nullish(),
  usage: z
    .object({ prompt_tokens: tokenCount(), completion_tokens: tokenCount(), total_tokens: tokenCount() })
    .nullish(),
});

export function openaiDialect({ type, model }: RemoteProvider): Dialect {
  // OpenAI has deprecated max_tokens, but many other servers know no other limit.
  const limit = type === "openai" || isOpenaiReasoningModel(model) ? "max_completion_tokens" : "max_tokens";
  const temperature = fillInTemperature(model);
  return {
    headers: (apiKey): Record<string, string> => (apiKey ? { authorization: `Bearer ${apiKey}` } : {}),
    chat: {
      path: "chat/completions",
      body: ({ system, messages }, maxOutputTokens) => ({
        model,
        messages: [...(system.trim() ? [{ role: "system", content: system }] : []), ...sendableHistory(messages)],
        [limit]: maxOutputTokens,
        stream: true,
        stream_options: { include_usage: true },
      }),
      read,
    },
    fillIn: {
      path: "chat/completions",
      body(request: FillIn, maxOutputTokens: number): object {
        const { system, document } = fillInPrompt(request);
        const messages = [
          { role: "system", content: system },
          { role: "user", content: document },
        ];
        return { model, messages, [limit]: maxOutputTokens, temperature, stream: false };
      },
      read,
    },
  };
}

/** `fim = "completions"`: the server puts the prompt and suffix into the model's own fill-in template. */
export function completionsFillIn({ type, model }: RemoteProvider): Operation<FillIn> {
  // Given an empty suffix, Ollama uses the chat template instead, and the model answers in prose.
  const endOfFile = type === "ollama" ? "\n" : "";
  return {
    path: "completions",
    body: ({ prefix, suffix }, maxOutputTokens) => ({
      model,
      prompt: prefix,
      suffix: suffix || endOfFile,
      max_tokens: maxOutputTokens,
      temperature: 0,
      stream: false,
    }),
    read,
  };
}

function read(payload: unknown): Reading | undefined {
  const parsed = reply.safeParse(payload);
  if (!parsed.success) return undefined;
  const { choices, usage } = parsed.data;
  // prompt_tokens already includes the cached ones. Some servers count reasoning in the total alone.
  const beyondPrompt = (usage?.total_tokens ?? 0) - (usage?.prompt_tokens ?? 0);
  const counts = usage
    ? { input: usage.prompt_tokens, output: Math.max(usage.completion_tokens ?? 0, beyondPrompt) }
    : undefined;
  const choice = choices?.[0];
  if (!choice) return { counts };
  const said = choice.delta ?? choice.message;
  return {
    counts,
    deltas: [
      // Some servers send the same reasoning under both names.
      { type: "thought", text: said?.reasoning_content || said?.reasoning || "" },
      { type: "text", text: said?.content || said?.refusal || choice.text || "" },
    ],
    declined: Boolean(said?.refusal),
    stop: stopOf(choice.finish_reason),
  };
}

function stopOf(reason: string | null | undefined): Reading["stop"] {
  if (!reason) return undefined;
  switch (reason) {
    case "length":
      return "max_tokens";
    case "content_filter":
      return "refusal";
    case "error":
    case "abort":
    case "insufficient_system_resource":
      return "failed";
    default:
      return "end_turn";
  }
}
