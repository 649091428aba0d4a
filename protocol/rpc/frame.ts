import { isUtf8 } from "node:buffer";
import { CODE } from "./errors.ts";
import { MAX_DEPTH, MAX_VALUES } from "./json-limits.ts";

export const MAX_MESSAGE_BYTES = 8 * 1024 * 1024;

export type RequestId = string | number | null;

export type Frame =
  | { readonly type: "request"; readonly id: RequestId; readonly method: string; readonly params: unknown }
  | { readonly type: "notification"; readonly method: string; readonly params: unknown }
  | { readonly type: "response"; readonly id: number; readonly result: unknown; readonly error: unknown }
  | { readonly type: "invalid"; readonly id: RequestId; readonly code: number; readonly message: string }
  | { readonly type: "ignored" };

type InvalidFrame = Extract<Frame, { type: "invalid" }>;

export const TOO_LONG: InvalidFrame = invalid(null, "The message is longer than the limit of 8 MiB. Send less text.");
export const PAST_JSON_LIMITS: Frame = invalid(
  null,
  `The message is past the limit of ${MAX_DEPTH} levels of nesting or ${MAX_VALUES} values. Send a simpler one.`,
);
export const CROWDED_OUT: Frame = invalid(
  null,
  "The message was dropped as the oldest of too many unfinished ones. Send it again, without pausing.",
);

/** Sorts one line of the wire by the rules of JSON-RPC 2.0. Its errors never quote the line. */
export function parseFrame(line: Buffer): Frame {
  const text = line.toString();
  let value: unknown;
  try {
    value = isUtf8(line) ? JSON.parse(text) : undefined;
  } catch {
    if (text.trim() === "") return { type: "ignored" };
  }
  if (value === undefined) {
    return invalid(null, "The line is not valid JSON in UTF-8. Send one JSON-RPC message a line.", CODE.parse);
  }
  if (Array.isArray(value)) return invalid(null, "Batches are not supported. Send one message a line.");
  if (typeof value !== "object" || value === null) return invalid(null, "A message must be a JSON object.");

  const { jsonrpc, id, method, params, result, error } = value as Record<string, unknown>;
  // A response is never answered, however wrong: two peers would trade errors for ever.
  if (method === undefined && (result !== undefined || error !== undefined)) {
    return typeof id === "number" ? { type: "response", id, result, error } : { type: "ignored" };
  }
  if (id !== undefined && id !== null && typeof id !== "string" && typeof id !== "number") {
    return invalid(null, '"id" must be a string, a number or null.');
  }
  if (jsonrpc !== "2.0") return invalid(id ?? null, '"jsonrpc" must be "2.0".');
  if (typeof method !== "string") return invalid(id ?? null, '"method" must be a string.');
  if (params !== undefined && typeof params !== "object") return invalid(id ?? null, '"params" must be an object.');
  if (id === undefined) return Array.isArray(params) ? { type: "ignored" } : { type: "notification", method, params };
  if (Array.isArray(params)) return invalid(id, '"params" must be an object, not a list.', CODE.invalidParams);
  return { type: "request", id, method, params };
}

function invalid(id: RequestId, message: string, code: number = CODE.invalidRequest): InvalidFrame {
  return { type: "invalid", id, code, message };
}
