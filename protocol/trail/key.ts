import { createHash, createPublicKey, type KeyObject } from "node:crypto";

const ED25519 = 1;

export function rawPublicKey(key: KeyObject): Buffer {
  const publicKey = key.type === "public" ? key : createPublicKey(key);
  return Buffer.from(publicKey.export({ format: "jwk" }).x ?? "", "base64url");
}

/** A C2SP signed note's verifier key: `name+id+base64(algorithm, key)`. */
export function verifierKey(name: string, key: KeyObject): string {
  const material = Buffer.concat([Buffer.of(ED25519), rawPublicKey(key)]);
  const id = createHash("sha256").update(`${name}\n`).update(material).digest("hex").slice(0, 8);
  return `${name}+${id}+${material.toString("base64")}`;
}
