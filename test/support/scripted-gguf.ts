import { array, bool, float, gguf, int, string, tensor, uint } from "./gguf.ts";

export const SCRIPTED_GREETING = "Hello from the scripted model.";
export const SCRIPTED_FILL_IN = "return a + b;";

/** For `ollama create`, beside the model saved as `tiny.gguf`. */
export const MODELFILE = `FROM ./tiny.gguf
TEMPLATE """{{- if .Suffix }}<|fim_prefix|>{{ .Prompt }}<|fim_suffix|>{{ .Suffix }}<|fim_middle|>{{- else }}{{ if .Tools }}<|im_start|>system
{{ range .Tools }}{{ . }}{{ end }}<|im_end|>
{{ end }}{{ range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}{{ if .ToolCalls }}<tool_call>
{{ range .ToolCalls }}{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}{{ end }}
</tool_call>{{ end }}<|im_end|>
{{ end }}<|im_start|>assistant
{{ end }}"""
PARAMETER num_thread 1
`;

const CHAT_TEMPLATE = String.raw`
{%- if tools %}{{- '<|im_start|>system\nTools:' }}
{%- for t in tools %}{{- '\n' + (t | tojson) }}{%- endfor %}{{- '<|im_end|>\n' }}{%- endif %}
{%- for m in messages %}{{- '<|im_start|>' + m.role + '\n' }}
{%- if m.content %}{{- m.content }}{%- endif %}
{%- if m.tool_calls %}{%- for c in m.tool_calls %}
{{- '<tool_call>\n{"name": "' + c.function.name + '", "arguments": ' + (c.function.arguments | tojson) + '}\n</tool_call>' }}
{%- endfor %}{%- endif %}{{- '<|im_end|>\n' }}{%- endfor %}
{%- if add_generation_prompt %}{{- '<|im_start|>assistant\n' }}{%- endif %}`;

const WIDTH = 320;
const HIDDEN = 32;
const HEADS = 5;
const KIND = { normal: 1, unknown: 2, control: 3, user: 4, byte: 6 };

/**
 * A 2.5 MB llama model with fixed answers: the greeting to a chat, or with `tool` a `read_file` call, and the fill-in.
 * Embeddings are one-hot and attention is zero, so the output matrix is a table from each token to the next.
 */
export function scriptedGguf({ tool = false }: { tool?: boolean } = {}): Buffer {
  const tokens: string[] = [];
  const kinds: number[] = [];
  function token(text: string, kind = KIND.normal): number {
    kinds.push(kind);
    return tokens.push(text.replaceAll(" ", "▁")) - 1;
  }
  const phrase = (...parts: string[]): number[] => parts.map((part) => token(part));

  const unknown = token("<unk>", KIND.unknown);
  const start = token("<s>", KIND.control);
  const end = token("<|im_end|>", KIND.control);
  const bytes = Array.from({ length: 256 }, (_, b) =>
    token(`<0x${b.toString(16).toUpperCase().padStart(2, "0")}>`, KIND.byte),
  );
  token(" ");
  token("<|im_start|>", KIND.control);
  const fimPrefix = token("<|fim_prefix|>", KIND.control);
  const fimSuffix = token("<|fim_suffix|>", KIND.control);
  const fimMiddle = token("<|fim_middle|>", KIND.control);
  const callOpen = token("<tool_call>", KIND.user);
  const callClose = token("</tool_call>", KIND.user);
  const greeting = phrase("Hello", " from", " the", " scripted", " model.");
  const fillIn = phrase("return", " a", " +", " b;");
  const call = phrase('\n{"name": "read_file", ', '"arguments": ', '{"path": ', '"README.md"}', "}\n");

  const embedding = tensor("token_embd.weight", [WIDTH, tokens.length]);
  const next = tensor("output.weight", [WIDTH, tokens.length]);
  const follow = (from = 0, to = 0, weight = 0): void => {
    next.data[to * WIDTH + from] = weight;
  };
  for (let id = 0; id < tokens.length; id++) {
    embedding.data[id * WIDTH + id] = 1;
    follow(id, greeting[0], 2);
  }
  for (const script of [
    [...greeting, end],
    [fimMiddle, ...fillIn, end],
    [callOpen, ...call, callClose, end],
  ]) {
    for (let i = 1; i < script.length; i++) follow(script[i - 1], script[i], 4);
  }
  if (tool) follow(bytes[0x0a], callOpen, 4);

  const tensors = [
    embedding,
    next,
    ...["output_norm", "blk.0.attn_norm", "blk.0.ffn_norm"].map((name) => tensor(`${name}.weight`, [WIDTH], 1)),
    ...["q", "k", "v", "output"].map((name) => tensor(`blk.0.attn_${name}.weight`, [WIDTH, WIDTH])),
    ...["gate", "up"].map((name) => tensor(`blk.0.ffn_${name}.weight`, [WIDTH, HIDDEN])),
    tensor("blk.0.ffn_down.weight", [HIDDEN, WIDTH]),
  ];

  const metadata = {
    "general.architecture": string("llama"),
    "general.name": string("tiny"),
    "general.file_type": uint(0),
    "llama.context_length": uint(32768),
    "llama.embedding_length": uint(WIDTH),
    "llama.block_count": uint(1),
    "llama.feed_forward_length": uint(HIDDEN),
    "llama.attention.head_count": uint(HEADS),
    "llama.attention.head_count_kv": uint(HEADS),
    "llama.rope.dimension_count": uint(WIDTH / HEADS),
    "llama.attention.layer_norm_rms_epsilon": float(1e-5),
    "tokenizer.ggml.model": string("llama"),
    "tokenizer.ggml.tokens": array(string, tokens),
    "tokenizer.ggml.scores": array(float, Array(tokens.length).fill(0)),
    "tokenizer.ggml.token_type": array(int, kinds),
    "tokenizer.ggml.bos_token_id": uint(start),
    "tokenizer.ggml.eos_token_id": uint(end),
    "tokenizer.ggml.unknown_token_id": uint(unknown),
    "tokenizer.ggml.add_space_prefix": bool(false),
    "tokenizer.ggml.fim_pre_token_id": uint(fimPrefix),
    "tokenizer.ggml.fim_suf_token_id": uint(fimSuffix),
    "tokenizer.ggml.fim_mid_token_id": uint(fimMiddle),
    "tokenizer.chat_template": string(CHAT_TEMPLATE),
  };
  return gguf(metadata, tensors);
}
