import { createHmac, generateKeyPairSync, hash, type KeyObject } from "node:crypto";
import { existsSync } from "node:fs";
import { rawPublicKey } from "../../protocol/trail/key.ts";
import { causeOf } from "../../system/errors.ts";
import { UsageError } from "../../system/exit.ts";
import { writeDurably } from "../../system/files/durable.ts";
import { readKey } from "../../system/files/keys.ts";
import { failureOf, type Store } from "../store/database.ts";
import { StoredValue } from "../store/stored-value.ts";

export interface Install {
  readonly id: string;
  readonly privateKey: KeyObject;
  /** The key is older than the database, which must have been lost, and the policy with it. */
  readonly lostDatabase: boolean;
}

/** The id is derived from the first key and then stored, so it outlives the loss of either the key or the database. */
export function loadInstall(keyPath: string, store: Store): Install {
  const hadKey = existsSync(keyPath);
  const privateKey = hadKey
    ? readKey(keyPath, "private", "Restore it from a backup, or move it aside.")
    : createKey(keyPath);
  const stored = new StoredValue<string>(store, "install.id");
  const known = stored.get();
  const id = known ?? hash("sha256", rawPublicKey(privateKey)).slice(0, 32);
  if (known === undefined) failureOf(() => stored.set(id));
  return { id, privateKey, lostDatabase: hadKey && known === undefined };
}

function createKey(path: string): KeyObject {
  const { privateKey } = generateKeyPairSync("ed25519");
  try {
    writeDurably(path, privateKey.export({ type: "pkcs8", format: "pem" }));
  } catch (error) {
    throw new UsageError(`Cannot create ${path}: ${causeOf(error)}.`);
  }
  return privateKey;
}

/** Returns a key for another purpose, which tells nothing of the one that signs. */
export function derivedKey({ privateKey }: Install, purpose: string): Buffer {
  return createHmac("sha256", privateKey.export({ type: "pkcs8", format: "der" }))
    .update(purpose)
    .digest();
}
