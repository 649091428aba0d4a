import { createReadStream } from "node:fs";
import { Unusable } from "../../../protocol/exit.ts";
import { decodeText, readBounded } from "../../../protocol/files/text.ts";
import { LineSplitter } from "../../../protocol/lines.ts";
import { decodeLogs, type Shipped } from "../../../protocol/otlp.ts";
import { causeOf, errorCode } from "../../../protocol/system-error.ts";

const MAX_REQUEST_BYTES = 256 * 1024 * 1024;

/** Reads what a collector saved: one OTLP JSON request a line, as its file exporter writes, or one JSON document. */
export async function readCollected(path: string, take: (record: Shipped) => void): Promise<void> {
  let number = 0;
  let whole = false;
  const lines = new LineSplitter(MAX_REQUEST_BYTES, {
    line: (bytes) => {
      const text = bytes.toString().trim();
      number++;
      if (whole || text === "") return;
      const requests = parse(text);
      if (requests) for (const record of requests.flatMap(decodeLogs)) take(record);
      else if (number === 1) whole = true;
      else throw notOtlp(`${path}:${number}`);
    },
    tooLong: () => {
      throw new Unusable(`${path}:${number + 1}: the line is longer than 256 MiB. Save one request a line.`);
    },
  });
  try {
    for await (const chunk of createReadStream(path)) if (!whole) lines.push(chunk);
  } catch (error) {
    throw errorCode(error) === undefined ? error : new Unusable(`Cannot read ${path}: ${causeOf(error)}.`);
  }
  if (!whole) lines.end();
  if (!whole) return;
  const requests = parse(decodeText(readBounded(path, MAX_REQUEST_BYTES), path));
  if (!requests) throw notOtlp(path);
  for (const record of requests.flatMap(decodeLogs)) take(record);
}

function parse(text: string): unknown[] | undefined {
  try {
    return [JSON.parse(text)].flat();
  } catch {
    return undefined;
  }
}

function notOtlp(place: string): Unusable {
  return new Unusable(`${place}: this is not JSON. Give the collector's logs as OTLP JSON, one request a line.`);
}
