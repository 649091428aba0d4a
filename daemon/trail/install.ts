import { createHash, createPrivateKey, generateKeyPairSync, type KeyObject } from "node:crypto";
import { existsSync } from "node:fs";
import { Unusable } from "../../protocol/exit.ts";
import { decodeText, readBounded } from "../../protocol/files/text.ts";
import { causeOf } from "../../protocol/system-error.ts";
import { rawPublicKey } from "../../protocol/trail/key.ts";
import { failureOf, type Store } from "../store/database.ts";
import { Fact } from "../store/facts.ts";
import { writeDurably } from "./durable.ts";

export interface Install {
  readonly id: string;
  readonly privateKey: KeyObject;
}

/** The id is derived from the first key and then stored, so it outlives the loss of either the key or the database. */
export function loadInstall(keyPath: string, store: Store): Install {
  const privateKey = existsSync(keyPath) ? readKey(keyPath) : createKey(keyPath);
  const stored = new Fact<string>(store, "install.id");
  const known = stored.get();
  const id = known ?? createHash("sha256").update(rawPublicKey(privateKey)).digest("hex").slice(0, 32);
  if (known === undefined) failureOf(() => stored.set(id));
  return { id, privateKey };
}

function readKey(path: string): KeyObject {
  const pem = decodeText(readBounded(path), path);
  try {
    const key = createPrivateKey(pem);
    if (key.asymmetricKeyType === "ed25519") return key;
  } catch {
    // Worded below, together with a key of the wrong type.
  }
  throw new Unusable(`${path} is not an Ed25519 private key in PEM. Restore it from a backup, or move it aside.`);
}

function createKey(path: string): KeyObject {
  const { privateKey } = generateKeyPairSync("ed25519");
  try {
    writeDurably(path, privateKey.export({ type: "pkcs8", format: "pem" }));
  } catch (error) {
    throw new Unusable(`Cannot create ${path}: ${causeOf(error)}.`);
  }
  return privateKey;
}
