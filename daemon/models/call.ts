import type { EventSourceMessage } from "eventsource-parser";
import type { Endpoint } from "../../system/net/client.ts";
import type { BodySink, ResponseHead } from "../../system/net/exchange.ts";
import { HttpFailure } from "../../system/net/failure.ts";
import { pacer } from "../../system/pace.ts";
import { ModelFailure } from "../conversation/failure.ts";
import type { Delta } from "../conversation/message.ts";

import { Answer, type Expected } from "./answer.ts";
import type { Access } from "./credentials.ts";

import { createEventStream, type EventStream } from "./event-stream.ts";
import { Fault, statusFault } from "./fault.ts";
import type { ChatAnswer } from "./model.ts";

const MAX_DETAIL_CHARACTERS = 500;
const LOOKS_LIKE_EVENTS = /^\s*(data|event)?:/;

export interface Call extends Expected {
  readonly providerName: string;
  readonly endpoint: Endpoint;
  /** These are the headers that are the same for every request. */
  readonly headers: Readonly<Record<string, string>>;
  /** Rejects while there is no usable key. */
  readonly access: (signal: AbortSignal) => Promise<Access>;

  readonly maxBytes?: number | undefined;
}

/** This passes deltas on. Its errors pass through unchanged, since they are not the provider's. */
type Deliver = (deltas: readonly Delta[]) => void | Promise<void>;

/** Makes one attempt at a call. It takes a stream or a whole answer, whichever the server sends. */
export async function attempt(call: Call, deliver: Deliver, signal: AbortSignal): Promise<ChatAnswer> {
  signal.throwIfAborted();
  const { endpoint, body, maxBytes } = call;
  const access = await call.access(signal);
  const headers = Object.assign({}, call.headers, access.headers);
  const answer = new Answer(call);
  let begun = false;
  let stream: EventStream | undefined;
  let pace: (() => Promise<void>) | undefined;

  async function take(events: EventSourceMessage[]): Promise<"more" | "done"> {
    // A server that sends faster than its pieces are stored would otherwise have the daemon to itself.
    pace ??= pacer(signal);
    for (const event of events) {
      await deliver(answer.takeEvent(event));
      await pace();
    }
    return answer.ended ? "done" : "more";
  }

  function sinkFor({ status, headers }: ResponseHead): BodySink | undefined {
    begun = status < 300;
    if (!begun || !headers["content-type"]?.includes("text/event-stream")) return undefined;
    const events = createEventStream();
    stream = events;
    return (chunk) => take(events.feed(chunk));
  }

  try {
    const response = await endpoint.send({ method: "POST", headers, body, signal, maxBytes, sinkFor });
    if (!begun) throw statusFault(response, access.noteStatus(response.status));
    const text = response.body.toString();
    if (stream || LOOKS_LIKE_EVENTS.test(text)) {
      stream ??= createEventStream();
      await take([...stream.feed(response.body), ...stream.end()]);
    } else await deliver(answer.takeWhole(text.trim()));
    return answer.finish();
  } catch (error) {
    signal.throwIfAborted();
    throw asFailure(error, call.providerName, access, begun ? answer : undefined);
  }
}

function asFailure(error: unknown, providerName: string, access: Access, answer: Answer | undefined): unknown {
  if (error instanceof HttpFailure) {
    return new ModelFailure(`Provider "${providerName}": ${error.message}`, {
      retryable: error.retryable,
      unanswered: error.unanswered,
      usage: answer?.usage(),
    });
  }
  if (!(error instanceof Fault)) return error;
  const { retryable, retryAfterMs, flaw, reported } = error;
  // An error in place of the first event is what an error status would have been.
  const usage = reported && answer?.untouched ? undefined : answer?.usage();
  const silent = reported && answer?.silent;
  const detail = error.detail ? scrubbed(error.detail, access.secrets) : undefined;
  return new ModelFailure(`Provider "${providerName}" ${error.message}`, {
    retryable,
    retryAfterMs,
    usage,
    detail,
    flaw,
    silent,
  });
}

/** Scrubs before it cuts, so that no half of a key is left. Control characters would reach a terminal. */
function scrubbed(detail: string, secrets: readonly string[]): string {
  const clean = secrets.reduce((text, secret) => text.replaceAll(secret, "[redacted]"), detail);
  return clean
    .slice(0, MAX_DETAIL_CHARACTERS)
    .replace(/\p{Cc}+/gu, " ")
    .trim()
    .toWellFormed();
}
