import { createPublicKey, hash, type KeyObject, sign, verify } from "node:crypto";
import * as z from "zod";
import { attempt } from "../../system/errors.ts";
import { keyId, signedBytes } from "../policy/bundle.ts";
import { exceedsJsonLimits } from "../rpc/json-limits.ts";
import { rawPublicKey } from "../trail/key.ts";

/** Each kind of document has a payload type of its own, so that no signature counts for another kind, or for a policy. */
const PAYLOAD_TYPES = {
  request: "application/vnd.garrison.hub-request+json",
  grant: "application/vnd.garrison.hub-grant+json",
} as const;

type DocumentKind = keyof typeof PAYLOAD_TYPES;

/** This is a DSSE envelope. */
export const signedSchema = z.object({
  payloadType: z.string().max(200),
  payload: z.string(),
  signatures: z.array(z.object({ keyid: z.string().max(200).optional(), sig: z.string().max(200) })).max(16),
});

export type Signed = z.output<typeof signedSchema>;

/** This is an Ed25519 public key as the hub's documents and `[hub] keys` have it: its 32 bytes in base64. */
export const keyText = z
  .string()
  .regex(/^[A-Za-z0-9+/]{42}[AEIMQUYcgkosw048]=$/, "must hold keys as `garrison hub init` prints them");

export function keyToText(key: KeyObject): string {
  return rawPublicKey(key).toString("base64");
}

export function keyFromText(text: string): KeyObject {
  const x = Buffer.from(text, "base64").toString("base64url");
  return createPublicKey({ key: { kty: "OKP", crv: "Ed25519", x }, format: "jwk" });
}

/** Returns the hex SHA-256 of the raw public key. */
export function fingerprintOf(key: KeyObject): string {
  return hash("sha256", rawPublicKey(key));
}

export function signDocument(kind: DocumentKind, document: object, keys: readonly KeyObject[]): Signed {
  const payloadType = PAYLOAD_TYPES[kind];
  const payload = Buffer.from(JSON.stringify(document));
  const bytes = signedBytes(payloadType, payload);
  const signatures = keys.map((key) => ({ keyid: keyId(key), sig: sign(null, bytes, key).toString("base64") }));
  return { payloadType, payload: payload.toString("base64"), signatures };
}

/** Says whether one of `keys` signed the envelope as a document of this kind. */
export function isSigned(kind: DocumentKind, signed: Signed, keys: readonly KeyObject[]): boolean {
  if (signed.payloadType !== PAYLOAD_TYPES[kind]) return false;
  const bytes = signedBytes(signed.payloadType, Buffer.from(signed.payload, "base64"));
  return signed.signatures.some(({ sig }) => keys.some((key) => verify(null, bytes, key, Buffer.from(sig, "base64"))));
}

/** Returns the envelope's JSON, or nothing if it holds none. Nothing in it is to be believed before `isSigned`. */
export function payloadOf(signed: Signed): unknown {
  const payload = Buffer.from(signed.payload, "base64");
  return exceedsJsonLimits(payload) ? undefined : attempt(() => JSON.parse(payload.toString()));
}
