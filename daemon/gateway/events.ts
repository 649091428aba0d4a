import { StringDecoder } from "node:string_decoder";
import { isObject, type JsonObject, parseJson } from "../../system/json/values.ts";
import { ModelFailure } from "../conversation/failure.ts";

/** This bounds one event, and all the events that wait for a tool call to be whole. */
const MAX_HELD_CHARACTERS = 32 * 2 ** 20;
const BLANK_LINE = /(?:\r\n|\n|\r(?!\n)){2}/g;
const DATA_LINE = /(?:^\ufeff?|[\r\n])data: ?([^\r\n]*)/g;

/** This is one server-sent event. A comment counts as one with no data. */
export interface ServerEvent {
  /** This is the event as it arrived, with its blank line. */
  readonly raw: string;
  readonly data: string;
  /** The payload is empty when the data is not a JSON object. */
  readonly payload: JsonObject;
}

/** Splits a stream into events. It keeps their exact text, which `eventsource-parser` does not give. */
export class EventSplitter {
  readonly #decoder = new StringDecoder("utf8");
  #earlier = "";
  #tail = "";

  feed(chunk: Buffer): ServerEvent[] {
    const text = this.#tail + this.#decoder.write(chunk);
    const events: ServerEvent[] = [];
    let from = 0;
    BLANK_LINE.lastIndex = 0;
    while (BLANK_LINE.test(text)) {
      events.push(readEvent(this.#earlier + text.slice(from, BLANK_LINE.lastIndex)));
      this.#earlier = "";
      from = BLANK_LINE.lastIndex;
    }
    // Only the last characters can begin a blank line, so a long event is searched once.
    const kept = Math.max(from, text.length - 3);
    this.#earlier += text.slice(from, kept);
    this.#tail = text.slice(kept);
    if (this.#earlier.length > MAX_HELD_CHARACTERS) throw tooLarge("an event");
    return events;
  }

  /** Returns a last event that lacked its blank line. */
  end(): ServerEvent[] {
    const rest = this.#earlier + this.#tail + this.#decoder.end();
    return rest === "" ? [] : [readEvent(rest)];
  }
}

/** These events wait, in order, until the tool calls among them have been judged. */
export class HeldEvents {
  #events: ServerEvent[] = [];
  #characters = 0;

  get empty(): boolean {
    return this.#events.length === 0;
  }

  add(event: ServerEvent): void {
    this.#events.push(event);
    this.#characters += event.raw.length;
    if (this.#characters > MAX_HELD_CHARACTERS) throw tooLarge("a tool call");
  }

  take(): ServerEvent[] {
    this.#characters = 0;
    return this.#events.splice(0);
  }
}

/** Writes an event that is named after its type, as Messages and Responses do. */
export function namedEvent(payload: JsonObject): string {
  return `event: ${payload.type}\ndata: ${JSON.stringify(payload)}\n\n`;
}

export function dataEvent(json: string): string {
  return `data: ${json.replace(/\r\n?|\n/g, "\ndata: ")}\n\n`;
}

function readEvent(raw: string): ServerEvent {
  let data: string | undefined;
  DATA_LINE.lastIndex = 0;
  for (let line = DATA_LINE.exec(raw); line; line = DATA_LINE.exec(raw))
    data = data === undefined ? line[1] : `${data}\n${line[1]}`;
  data ??= "";
  if (!data.trimStart().startsWith("{")) return { raw, data, payload: {} };
  const payload = parseJson(data);
  if (isObject(payload)) return { raw, data, payload };
  // A more lenient reader might find a tool call in it.
  throw new ModelFailure("The provider sent an event that is not whole JSON, so it cannot be judged.", {
    retryable: true,
  });
}

function tooLarge(what: string): ModelFailure {
  const message = `The provider sent ${what} of more than ${MAX_HELD_CHARACTERS / 2 ** 20} MiB, which is the limit.`;
  return new ModelFailure(message, { retryable: false });
}
