import * as z from "zod";
import type { RemoteProvider } from "../../protocol/provider.ts";
import type { FillIn } from "../conversation/fill-in.ts";
import type { Delta } from "../conversation/message.ts";
import { type Counts, type Dialect, type Reading, tokenCount } from "./dialect.ts";
import { fillInPrompt } from "./fill-in-prompt.ts";
import { sendableHistory } from "./history.ts";
import { fillInTemperature } from "./model-names.ts";

/** The version that gateways and local servers implement too. */
const VERSION = "2023-06-01";

const text = z.string().nullish();
const block = z.object({ text, thinking: text });
const usage = z
  .object({
    input_tokens: tokenCount(),
    cache_creation_input_tokens: tokenCount(),
    cache_read_input_tokens: tokenCount(),
    output_tokens: tokenCount(),
  })
  .nullish();
const reply = z.object({
  type: text,
  usage,
  content: z.array(block).nullish(),
  stop_reason: text,
  message: z.object({ usage }).nullish(),
  content_block: block.nullish(),
  delta: block.extend({ stop_reason: text }).nullish(),
});

export function anthropicDialect({ model }: RemoteProvider): Dialect {
  const temperature = fillInTemperature(model);
  return {
    headers: (apiKey) => ({ "anthropic-version": VERSION, ...(apiKey ? { "x-api-key": apiKey } : {}) }),
    chat: {
      path: "messages",
      body: ({ system, messages }, maxOutputTokens) => ({
        model,
        system: system.trim() ? system : undefined,
        messages: sendableHistory(messages),
        max_tokens: maxOutputTokens,
        stream: true,
      }),
      read,
    },
    fillIn: {
      path: "messages",
      body(request: FillIn, maxOutputTokens: number): object {
        const { system, document } = fillInPrompt(request);
        const messages = [{ role: "user", content: document }];
        return { model, system, messages, max_tokens: maxOutputTokens, temperature, stream: false };
      },
      read,
    },
  };
}

function read(payload: unknown): Reading | undefined {
  const parsed = reply.safeParse(payload);
  if (!parsed.success) return undefined;
  const event = parsed.data;
  switch (event.type) {
    case "message_start":
      // Its output figure is only a start, and must not stand if the real one never comes.
      return { counts: { ...countsOf(event.message?.usage), output: undefined } };
    case "content_block_start":
      return { deltas: deltasOf(event.content_block) };
    case "content_block_delta":
      return { deltas: deltasOf(event.delta) };
    case "message_delta":
      return { counts: countsOf(event.usage), stop: stopOf(event.delta?.stop_reason) };
    case "message_stop":
      return { last: true };
    default:
      // A whole message. Pings, and the event types that the API may add, have none of these fields.
      return {
        deltas: event.content?.flatMap(deltasOf),
        counts: countsOf(event.usage),
        stop: stopOf(event.stop_reason),
      };
  }
}

function deltasOf(content: z.infer<typeof block> | null | undefined): Delta[] {
  return [
    { type: "thought", text: content?.thinking ?? "" },
    { type: "text", text: content?.text ?? "" },
  ];
}

function countsOf(reported: z.infer<typeof usage>): Counts | undefined {
  if (!reported) return undefined;
  return {
    input: reported.input_tokens,
    cacheWrite: reported.cache_creation_input_tokens,
    cacheRead: reported.cache_read_input_tokens,
    output: reported.output_tokens,
  };
}

function stopOf(reason: string | null | undefined): Reading["stop"] {
  if (!reason) return undefined;
  if (reason === "max_tokens" || reason === "model_context_window_exceeded") return "max_tokens";
  return reason === "refusal" ? "refusal" : "end_turn";
}
