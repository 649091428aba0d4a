import { type KeyObject, sign, verify } from "node:crypto";
import type { VerifierKey } from "./key.ts";

const MAX_SIGNATURES = 100;

/** This is a C2SP signed note. Nothing in it is to be believed before `isSignedBy`. */
export interface Note {
  /** The text ends in a newline. */
  readonly text: string;
  readonly signatures: readonly { readonly name: string; readonly bytes: Buffer }[];
}

export function signNote(text: string, key: VerifierKey, privateKey: KeyObject): string {
  return `${text}\n${signatureLine(key, sign(null, Buffer.from(text), privateKey))}`;
}

export function signatureLine(key: VerifierKey, signature: Buffer): string {
  return `— ${key.name} ${Buffer.concat([key.id, signature]).toString("base64")}\n`;
}

/** Returns what the lines that name a key hold after its id. */
export function signaturesBy({ signatures }: Note, key: VerifierKey): Buffer[] {
  return signatures
    .filter(({ name, bytes }) => name === key.name && bytes.subarray(0, 4).equals(key.id))
    .map(({ bytes }) => bytes.subarray(4));
}

/** Takes a note as git or an editor may have left it: with a BOM, CRLF, or another number of last newlines. */
export function parseNote(file: string): Note | undefined {
  const note = file
    .replace(/^\ufeff/, "")
    .replaceAll("\r\n", "\n")
    .trimEnd();
  const split = note.lastIndexOf("\n\n");
  if (split < 0 || /[^\P{Cc}\n]/u.test(note)) return undefined;
  const lines = note.slice(split + 2).split("\n");
  const signatures = lines.flatMap((line) => {
    const [, name, encoded = ""] = /^— ([^\s+]+) (\S+)$/.exec(line) ?? [];
    const bytes = strictBase64(encoded);
    return name && bytes && bytes.length > 4 ? [{ name, bytes }] : [];
  });
  return signatures.length === lines.length && lines.length <= MAX_SIGNATURES
    ? { text: note.slice(0, split + 1), signatures }
    : undefined;
}

/** Signatures by other keys, such as a witness's, are ignored. */
export function isSignedBy(note: Note, key: VerifierKey): boolean {
  const own = signaturesBy(note, key);
  return own.length > 0 && own.every((signature) => verify(null, Buffer.from(note.text), key.publicKey, signature));
}

/** Node's decoder skips what it does not know, so two texts could give one value. */
export function strictBase64(text: string): Buffer | undefined {
  const bytes = Buffer.from(text, "base64");
  return bytes.toString("base64") === text ? bytes : undefined;
}
