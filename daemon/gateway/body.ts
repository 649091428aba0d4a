import { isUtf8 } from "node:buffer";
import type { IncomingMessage } from "node:http";
import { promisify } from "node:util";
import { brotliDecompress, gunzip, inflate } from "node:zlib";
import { countMembers } from "../../protocol/rpc/json-limits.ts";
import { errorCode } from "../../system/errors.ts";
import { isObject, parseJson } from "../../system/json/values.ts";
import { grouped } from "../../system/text.ts";
import type { RelayRequest } from "../admission/model/relay/request.ts";
import { HttpError } from "./http-error.ts";
import { unpackZstd } from "./zstd.ts";

/** Anthropic takes 32 MB and OpenAI 50 MB. The limit holds after unpacking too. */
const MAX_BODY_BYTES = 64 * 2 ** 20;
const MAX_DEPTH = 128;
const MAX_VALUES = 1_000_000;

/** It rejects, or gives nothing, once the result passes the limit. */
type Unpack = (packed: Buffer) => Promise<Buffer | undefined>;

const bounded = (unpack: typeof gunzip | typeof brotliDecompress): Unpack => {
  return (packed) => promisify<Buffer, object, Buffer>(unpack)(packed, { maxOutputLength: MAX_BODY_BYTES });
};
const UNPACKERS: ReadonlyMap<string, Unpack> = new Map<string, Unpack>([
  ["identity", async (bytes) => bytes],
  ["gzip", bounded(gunzip)],
  ["deflate", bounded(inflate)],
  ["br", bounded(brotliDecompress)],
  ["zstd", async (packed) => unpackZstd(packed, MAX_BODY_BYTES)],
]);

/** Reads a request's JSON body. `hold` is told of all the bytes that it keeps, and may throw. It throws `HttpError`. */
export async function readBody(request: IncomingMessage, hold: (bytes: number) => void): Promise<RelayRequest["body"]> {
  const unpack = UNPACKERS.get(request.headers["content-encoding"]?.trim().toLowerCase() || "identity");
  if (!unpack)
    throw new HttpError(
      415,
      "The body's content-encoding is not known; send it plain, or in gzip, deflate, br or zstd.",
    );
  const packed = await receive(request, hold);
  const bytes = await unpack(packed).catch((error: unknown) => {
    if (error instanceof HttpError) throw error;
    if (errorCode(error) === "ERR_BUFFER_TOO_LARGE") throw tooLarge();
    throw new HttpError(400, "The body is not packed as its content-encoding says.");
  });
  if (!bytes) throw tooLarge();
  hold(Math.max(0, bytes.length - packed.length));
  return parseBody(bytes);
}

/** A body of known length is held at once, so that one that does not fit is refused before any of it is kept. */
async function receive(request: IncomingMessage, hold: (bytes: number) => void): Promise<Buffer> {
  const declared = Number(request.headers["content-length"] ?? 0);
  if (declared > MAX_BODY_BYTES) throw tooLarge();
  hold(declared);
  const whole = Buffer.allocUnsafe(declared);
  const chunks: Buffer[] = [];
  let size = 0;
  // The socket stays open after an error here, so that the client can read why.
  for await (const chunk of request.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
    if (size + chunk.length > MAX_BODY_BYTES) throw tooLarge();
    hold(declared > 0 ? 0 : chunk.length);
    if (declared > 0) chunk.copy(whole, size);
    else chunks.push(chunk);
    size += chunk.length;
  }
  return declared > 0 ? whole.subarray(0, size) : Buffer.concat(chunks);
}

function parseBody(bytes: Buffer): RelayRequest["body"] {
  const members = countMembers(bytes, MAX_DEPTH, MAX_VALUES);
  if (members === undefined)
    throw new HttpError(
      400,
      `The body nests deeper than ${MAX_DEPTH} or has more than ${grouped(MAX_VALUES)} values, which are the limits.`,
    );
  const value = isUtf8(bytes) ? parseJson(bytes.toString()) : undefined;
  if (!isObject(value)) throw new HttpError(400, "The body must be one JSON object, in UTF-8 with no byte order mark.");
  // Parsing keeps only the last of two members with one name, so the first would leave unfiltered.
  if (membersIn(value) !== members)
    throw new HttpError(400, "An object in the body has two members with the same name; send one.");
  return { bytes, value };
}

function membersIn(value: object): number {
  const children: unknown[] = Array.isArray(value) ? value : Object.values(value);
  let members = children === value ? 0 : children.length;
  for (const child of children) if (typeof child === "object" && child !== null) members += membersIn(child);
  return members;
}

function tooLarge(): HttpError {
  return new HttpError(
    413,
    `The body is larger than the gateway's limit of ${MAX_BODY_BYTES / 2 ** 20} MiB; send less.`,
  );
}
