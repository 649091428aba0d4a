import { randomUUID } from "node:crypto";

/** What the mock model says, whichever dialect it is asked in. */
export interface Script {
  /** An array gives the chunks of a stream. */
  readonly text?: string | readonly string[];
  readonly thought?: string | readonly string[];
  /** Without an `id`, a call gets one that no other has. String arguments go out as they are. */
  readonly calls?: readonly { readonly name: string; readonly arguments: object | string; readonly id?: string }[];
  /** By default 10 in and 5 out. With null, none is reported. */
  readonly usage?: { readonly input: number; readonly output: number } | null;
  /** `end_turn`, `max_tokens` and `refusal` are put in the dialect's words; anything else goes out as it is. */
  readonly stop?: string;
}

interface Wire {
  whole(script: Script): unknown;
  pieces(script: Script): string[];
  ending(script: Script): string;
}

/** On every thinking block. */
export const SIGNATURE = "mock-signature";

const FINISH: Record<string, string> = { end_turn: "stop", max_tokens: "length", refusal: "content_filter" };

const chunks = (text: Script["text"]): string[] => [text ?? []].flat();
const joined = (text: Script["text"]): string => chunks(text).join("");
const data = (value: unknown): string => `data: ${JSON.stringify(value)}\n\n`;
const event = (type: string, fields: object = {}): string => `event: ${type}\n${data({ type, ...fields })}`;
const finish = ({ calls, stop = calls?.length ? "tool_calls" : "end_turn" }: Script): string => FINISH[stop] ?? stop;
const stopReason = ({ calls, stop }: Script): string => stop ?? (calls?.length ? "tool_use" : "end_turn");
const halves = (text: string): string[] => [text.slice(0, text.length >> 1), text.slice(text.length >> 1)];

function callsOf({ calls = [] }: Script): { id: string; name: string; text: string }[] {
  return calls.map(({ id = `call_${randomUUID().slice(0, 8)}`, name, arguments: given }) => ({
    id,
    name,
    text: typeof given === "string" ? given : JSON.stringify(given),
  }));
}

function counts({ usage = { input: 10, output: 5 } }: Script, input: string, output: string): object | undefined {
  return usage ? { [input]: usage.input, [output]: usage.output } : undefined;
}

const openaiUsage = (script: Script): object | undefined => counts(script, "prompt_tokens", "completion_tokens");
const anthropicUsage = (script: Script): object | undefined => counts(script, "input_tokens", "output_tokens");
const infillUsage = (script: Script): object | undefined => counts(script, "tokens_evaluated", "tokens_predicted");
const choice = (fields: object): object => ({ choices: [{ index: 0, finish_reason: null, ...fields }] });

function openaiEnding(script: Script, empty: object): string {
  const usage = openaiUsage(script);
  const last = usage ? data({ choices: [], usage }) : "";
  return `${data(choice({ ...empty, finish_reason: finish(script) }))}${last}data: [DONE]\n\n`;
}

const chat: Wire = {
  whole: (script) => ({
    ...choice({
      message: {
        role: "assistant",
        content: script.calls && script.text === undefined ? null : joined(script.text),
        reasoning_content: joined(script.thought) || null,
        tool_calls:
          script.calls &&
          callsOf(script).map(({ id, name, text }) => ({ id, type: "function", function: { name, arguments: text } })),
      },
      finish_reason: finish(script),
    }),
    usage: openaiUsage(script),
  }),
  pieces: (script) => [
    ...chunks(script.thought).map((text) => data(choice({ delta: { reasoning_content: text } }))),
    ...chunks(script.text).map((content) => data(choice({ delta: { content } }))),
    ...callsOf(script)
      .flatMap(({ id, name, text }, index) => [
        { index, id, type: "function", function: { name, arguments: "" } },
        ...halves(text).map((half) => ({ index, function: { arguments: half } })),
      ])
      .map((call) => data(choice({ delta: { tool_calls: [call] } }))),
  ],
  ending: (script) => openaiEnding(script, { delta: {} }),
};

const completions: Wire = {
  whole: (script) => ({
    ...choice({ text: joined(script.text), finish_reason: finish(script) }),
    usage: openaiUsage(script),
  }),
  pieces: (script) => chunks(script.text).map((text) => data(choice({ text }))),
  ending: (script) => openaiEnding(script, { text: "" }),
};

const infill: Wire = {
  whole: (script) => ({ content: joined(script.text), stop: true, ...infillUsage(script) }),
  pieces: (script) => chunks(script.text).map((content) => data({ content, stop: false })),
  ending: (script) => data({ content: "", stop: true, ...infillUsage(script) }),
};

function block(index: number, type: "text" | "thinking", text: Script["text"]): string[] {
  if (text === undefined) return [];
  return [
    event("content_block_start", { index, content_block: { type, [type]: "" } }),
    ...chunks(text).map((piece) =>
      event("content_block_delta", { index, delta: { type: `${type}_delta`, [type]: piece } }),
    ),
    ...(type === "thinking"
      ? [event("content_block_delta", { index, delta: { type: "signature_delta", signature: SIGNATURE } })]
      : []),
    event("content_block_stop", { index }),
  ];
}

function toolUses(script: Script): string[] {
  const first = [script.thought, script.text].filter((each) => each !== undefined).length;
  return callsOf(script).flatMap(({ id, name, text }, at) => {
    const index = first + at;
    return [
      event("content_block_start", { index, content_block: { type: "tool_use", id, name, input: {} } }),
      ...halves(text).map((partial_json) =>
        event("content_block_delta", { index, delta: { type: "input_json_delta", partial_json } }),
      ),
      event("content_block_stop", { index }),
    ];
  });
}

const messages: Wire = {
  whole: (script) => ({
    type: "message",
    role: "assistant",
    content: [
      ...(script.thought ? [{ type: "thinking", thinking: joined(script.thought), signature: SIGNATURE }] : []),
      ...(script.calls && script.text === undefined ? [] : [{ type: "text", text: joined(script.text) }]),
      ...callsOf(script).map(({ id, name, text }) => ({ type: "tool_use", id, name, input: JSON.parse(text) })),
    ],
    stop_reason: stopReason(script),
    usage: anthropicUsage(script),
  }),
  pieces(script) {
    const usage = anthropicUsage(script);
    return [
      event("message_start", { message: { content: [], usage: usage && { ...usage, output_tokens: 1 } } }),
      ...block(0, "thinking", script.thought),
      ...block(script.thought ? 1 : 0, "text", script.text),
      ...toolUses(script),
    ];
  },
  ending: (script) =>
    event("message_delta", { delta: { stop_reason: stopReason(script) }, usage: anthropicUsage(script) }) +
    event("message_stop"),
};

export const WIRES: Record<string, Wire> = {
  "/v1/chat/completions": chat,
  "/v1/completions": completions,
  "/infill": infill,
  "/v1/messages": messages,
};
