import { type DialectName, type RemoteProvider, turnDialect } from "../../protocol/config/provider.ts";
import { memoize } from "../../system/memoize.ts";
import type { HttpClient } from "../../system/net/client.ts";
import { ModelFailure } from "../conversation/failure.ts";
import type { Delta, FillIn } from "../conversation/message.ts";
import { addressOf } from "./address.ts";
import { anthropicDialect } from "./anthropic.ts";

import { attempt, type Call } from "./call.ts";
import type { Credentials } from "./credentials.ts";
import type { Dialect, Operation } from "./dialect.ts";
import { infillFillIn } from "./infill.ts";
import { InlineThought } from "./inline-thought.ts";
import type { ChatAnswer, ChatRequest, FillInAnswer, Model, Prepared } from "./model.ts";
import { completionsFillIn, openaiDialect } from "./openai.ts";
import { newQuirk, type Quirk } from "./quirks.ts";
import { mustReason, REASONING_FIELDS } from "./reasoning.ts";
import { responsesDialect } from "./responses.ts";
import { bindThoughts } from "./thought-binding.ts";
import { withUniqueIds } from "./tool-calls.ts";

const FILL_IN_TOKENS = 128;
/** Reasoning counts towards the output limit, and would leave a completion no room for its text. */
const FILL_IN_REASONING_TOKENS = 1024;
const FILL_IN_RESPONSE_BYTES = 2 ** 20;

export interface RemoteDependencies {
  readonly http: HttpClient;
  readonly credentials: Credentials;
}

type OnDelta = (delta: Delta) => void | Promise<void>;
type Send<Result> = (call: Call, signal: AbortSignal) => Promise<Result>;

interface Outgoing {
  readonly operation: Operation<never>;
  readonly dialect: DialectName | undefined;
  readonly body: object;
  readonly maxOutputTokens: number;
  readonly maxBytes?: number;
}

export function remoteModel(provider: RemoteProvider, { http, credentials }: RemoteDependencies): Model {
  const { name, model, extraBody = {} } = provider;
  const quirks = new Set<Quirk>();
  const dialects = {
    chat: openaiDialect(provider, quirks),
    messages: anthropicDialect(provider, quirks),
    responses: responsesDialect(provider, quirks),
  };
  const current = (): Dialect =>
    dialects[quirks.has("responsesOnly") ? "responses" : (turnDialect(provider.dialects) ?? "chat")];
  const endpointOf = memoize((operation: Operation<never>) => http.endpoint(addressOf(provider, operation.path)));
  const ownFillIn = fillInOperation(provider);
  const fillInExtras = Object.fromEntries(Object.entries(extraBody).filter(([key]) => !REASONING_FIELDS.includes(key)));

  function prepare<Result>(
    { operation, dialect, body: fields, maxOutputTokens, maxBytes }: Outgoing,
    send: Send<Result>,
  ): Prepared<Result> {
    const body = Buffer.from(JSON.stringify(fields));
    const asked = {
      known: new Set(quirks),
      couldUseResponses: dialect === "chat" && provider.dialects.includes("responses"),
      askedForLeastReasoning: operation === current().fillIn || provider.reasoning === "off",
    };
    const call: Call = {
      providerName: name,
      endpoint: endpointOf(operation),
      headers: { "content-type": "application/json", "user-agent": "garrison", ...current().headers },
      // The fill-in APIs take their key as Chat Completions does.
      access: (signal) => credentials.access(dialect ?? "chat", signal),
      read: operation.read,
      dialect,
      body,
      maxOutputTokens,
      maxBytes,
    };
    function learn(error: unknown): never {
      if (!(error instanceof ModelFailure) || error.details.usage) throw error;
      const quirk = newQuirk(error.details, asked);
      if (!quirk) throw error;
      quirks.add(quirk);
      throw new ModelFailure(error.message, { ...error.details, adapted: true });
    }
    return { bytes: body.length, maxOutputTokens, send: (signal) => send(call, signal).catch(learn) };
  }

  return {
    fillIn(request: FillIn): Prepared<FillInAnswer> {
      const forReasoning = !ownFillIn && mustReason(provider, quirks) ? FILL_IN_REASONING_TOKENS : 0;
      const maxOutputTokens = Math.min(FILL_IN_TOKENS + forReasoning, provider.maxOutputTokens);
      const operation = ownFillIn ?? current().fillIn;
      const fields = merged(fillInExtras, operation.body(request, maxOutputTokens));
      const body = quirks.has("noTemperature") ? { ...fields, temperature: undefined } : fields;
      const dialect = ownFillIn ? undefined : current().name;
      return prepare({ operation, dialect, body, maxOutputTokens, maxBytes: FILL_IN_RESPONSE_BYTES }, collect);
    },
    chat(request: ChatRequest, onDelta: OnDelta): Prepared<ChatAnswer> {
      const { maxOutputTokens } = provider;
      const { chat: operation, name: dialect } = current();
      const { messages, binding } = bindThoughts(request, provider, dialect);
      const body = merged(operation.body({ ...request, messages }, maxOutputTokens), extraBody);
      return prepare({ operation, dialect, body, maxOutputTokens }, async (call, signal) => {
        const { calls, thoughtForm, ...answer } = await relay(call, onDelta, signal);
        return {
          ...answer,
          ...(calls && { calls: withUniqueIds(calls, messages) }),
          ...(thoughtForm && {
            thoughtForm: { ...thoughtForm, model, binding: thoughtForm.items ? binding : undefined },
          }),
        };
      });
    },
    problem: () => credentials.problem(),
  };
}

/** Lays `over` on `under`. Where both have a table, the tables are merged too. */
function merged(under: object, over: object): object {
  const isTable = (value: unknown): value is object =>
    typeof value === "object" && value !== null && !Array.isArray(value);
  const result: Record<string, unknown> = Object.fromEntries(Object.entries(under));
  for (const [key, value] of Object.entries(over)) {
    const earlier = result[key];
    if (value !== undefined) result[key] = isTable(earlier) && isTable(value) ? merged(earlier, value) : value;
  }
  return result;
}

/** Returns the server's own fill-in API, or nothing if a completion is put as a chat. */
function fillInOperation(provider: RemoteProvider): Operation<FillIn> | undefined {
  switch (provider.fim) {
    case "chat":
      return undefined;
    case "completions":
      return completionsFillIn(provider);
    case "infill":
      return infillFillIn(provider);
  }
}

async function collect(call: Call, signal: AbortSignal): Promise<FillInAnswer> {
  let text = "";
  function deliver(deltas: readonly Delta[]): void {
    for (const delta of deltas) if (delta.type === "text") text += delta.text;
  }
  const { stop, usage } = await attempt(call, deliver, signal);
  if (stop === "max_tokens" && text === "") {
    const cause = "spent a completion's whole output limit before any text. Use a model that does not reason first.";
    throw new ModelFailure(`Provider "${call.providerName}" ${cause}`, { retryable: false, usage });
  }
  // The words of a refusal are not code.
  return { text: stop === "refusal" ? "" : text, usage };
}

async function relay(call: Call, onDelta: OnDelta, signal: AbortSignal): Promise<ChatAnswer> {
  const inline = new InlineThought();
  async function emit(deltas: readonly Delta[]): Promise<void> {
    for (const delta of deltas) {
      signal.throwIfAborted();
      if (delta.text !== "") await onDelta(delta);
    }
  }
  const deliver = (deltas: readonly Delta[]): Promise<void> =>
    emit(deltas.flatMap((delta) => (delta.type === "text" ? inline.push(delta.text) : delta)));
  const answer = await attempt(call, deliver, signal);
  await emit(inline.flush());
  return answer;
}
