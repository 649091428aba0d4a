import { createHash, createPublicKey, type KeyObject } from "node:crypto";

/** A key signs either a trail's checkpoints, or a witness's cosignatures on them. */
const KEY_TYPES = { trail: 1, witness: 4 } as const;

export type KeyType = keyof typeof KEY_TYPES;

/** This is a C2SP signed note's verifier key. */
export interface VerifierKey {
  /** The form is `name+id+base64(algorithm, key)` */
  readonly text: string;
  readonly name: string;
  readonly id: Buffer;
  readonly publicKey: KeyObject;
}

export function rawPublicKey(key: KeyObject): Buffer {
  const publicKey = key.type === "public" ? key : createPublicKey(key);
  return Buffer.from(publicKey.export({ format: "jwk" }).x ?? "", "base64url");
}

export function verifierKey(name: string, key: KeyObject, type: KeyType = "trail"): VerifierKey {
  const material = Buffer.concat([Buffer.of(KEY_TYPES[type]), rawPublicKey(key)]);
  const id = createHash("sha256").update(`${name}\n`).update(material).digest().subarray(0, 4);
  const publicKey = key.type === "public" ? key : createPublicKey(key);
  return { text: `${name}+${id.toString("hex")}+${material.toString("base64")}`, name, id, publicKey };
}

/** Returns nothing unless the text is exactly what its own name and key give. */
export function parseVerifierKey(text: string, type: KeyType = "trail"): VerifierKey | undefined {
  const [, name, encoded] = /^([^\s+]+)\+[0-9a-f]{8}\+([A-Za-z0-9+/]{44})$/.exec(text) ?? [];
  if (!name || !encoded) return undefined;
  const x = Buffer.from(encoded, "base64").subarray(1).toString("base64url");
  const key = verifierKey(name, createPublicKey({ key: { kty: "OKP", crv: "Ed25519", x }, format: "jwk" }), type);
  return key.text === text ? key : undefined;
}

/** Returns the key that a trail's first line names. */
export function keyNamedIn(line: string): VerifierKey | undefined {
  return parseVerifierKey(/"key":"([^"]+)"/.exec(line)?.[1] ?? "");
}

/** Returns the install's id from a trail's origin, or from its verifier key. */
export function installNamedBy(origin: string): string | undefined {
  return /^garrison\/([^/]+)\/\d+(?:\+|$)/.exec(origin)?.[1];
}
