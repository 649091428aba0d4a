import { type KeyObject, sign, verify } from "node:crypto";
import type { VerifierKey } from "./key.ts";
import { type Note, signatureLine, signaturesBy } from "./note.ts";

const TIME_BYTES = 8;

function signedMessage(text: string, seconds: bigint): Buffer {
  return Buffer.from(`cosignature/v1\ntime ${seconds}\n${text}`);
}

/** Returns the line of a C2SP cosignature on a checkpoint, whose `text` is all before its blank line. */
export function cosign(text: string, time: number, key: VerifierKey, privateKey: KeyObject): string {
  const seconds = BigInt(Math.floor(time / 1000));
  const stamp = Buffer.alloc(TIME_BYTES);
  stamp.writeBigUInt64BE(seconds);
  return signatureLine(key, Buffer.concat([stamp, sign(null, signedMessage(text, seconds), privateKey)]));
}

/** Returns when a witness cosigned a note, or nothing unless all of its lines there are valid. */
export function cosignedAt(note: Note, key: VerifierKey): number | undefined {
  const times = signaturesBy(note, key).map((bytes) => {
    if (bytes.length !== TIME_BYTES + 64) return Number.NaN;
    const seconds = bytes.readBigUInt64BE();
    const valid = verify(null, signedMessage(note.text, seconds), key.publicKey, bytes.subarray(TIME_BYTES));
    return valid ? new Date(Number(seconds) * 1000).getTime() : Number.NaN;
  });
  const earliest = Math.min(...times);
  return Number.isFinite(earliest) ? earliest : undefined;
}
