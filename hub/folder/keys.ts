import { createHmac, generateKeyPairSync, type KeyObject, timingSafeEqual } from "node:crypto";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { keyToText } from "../../protocol/hub/signed.ts";
import { type VerifierKey, verifierKey } from "../../protocol/trail/key.ts";
import { attempt } from "../../system/errors.ts";
import { UsageError } from "../../system/exit.ts";
import { writeDurably } from "../../system/files/durable.ts";
import { readKey } from "../../system/files/keys.ts";

export const KEY_KINDS = ["grant", "witness", "log"] as const;
export type KeyKind = (typeof KEY_KINDS)[number];

export interface NoteKey {
  readonly verifier: VerifierKey;
  readonly privateKey: KeyObject;
}

type Some<Item> = readonly [newest: Item, ...Item[]];

/** Returns the numbers of the files `<kind>-<number>.key`, the highest first. */
function numbersOf(folder: string, kind: KeyKind): number[] {
  return (existsSync(folder) ? readdirSync(folder) : [])
    .flatMap((name) => new RegExp(`^${kind}-([1-9]\\d{0,5})\\.key$`).exec(name)?.[1] ?? [])
    .map(Number)
    .sort((a, b) => b - a);
}

export function addKey(folder: string, kind: KeyKind): void {
  const [highest = 0] = numbersOf(folder, kind);
  const { privateKey } = generateKeyPairSync("ed25519");
  writeDurably(join(folder, `${kind}-${highest + 1}.key`), privateKey.export({ type: "pkcs8", format: "pem" }));
}

function readKeys<Key>(folder: string, kind: KeyKind, make: (key: KeyObject, number: number) => Key): Some<Key> {
  const fix = "Restore the hub's keys from a backup.";
  const [newest, ...older] = numbersOf(folder, kind).map((number) =>
    make(readKey(join(folder, `${kind}-${number}.key`), "private", fix), number),
  );
  if (!newest) throw new UsageError(`${folder} has no ${kind} key. ${fix}`);
  return [newest, ...older];
}

/** This class holds the hub's keys. Every grant and witness key signs, so that an old and a new one can overlap. */
export class HubKeys {
  readonly grant: Some<KeyObject>;
  readonly witness: Some<NoteKey>;
  readonly log: Some<NoteKey>;
  readonly #secrets: Some<Buffer>;

  constructor(folder: string) {
    this.grant = readKeys(folder, "grant", (key) => key);
    this.witness = readKeys(folder, "witness", (privateKey, number) => ({
      privateKey,
      verifier: verifierKey(`garrison-hub/witness/${number}`, privateKey, "witness"),
    }));
    this.log = readKeys(folder, "log", (privateKey, number) => ({
      privateKey,
      verifier: verifierKey(`garrison/hub/${number}`, privateKey),
    }));
    this.#secrets = readKeys(folder, "grant", (key) => key.export({ type: "pkcs8", format: "der" }));
  }

  /** Returns the public keys as people copy them, the newest first. */
  texts(): { keys: string[]; witnessKeys: string[]; logKey: string } {
    return {
      keys: this.grant.map(keyToText),
      witnessKeys: this.witness.map(({ verifier }) => verifier.text),
      logKey: this.log[0].verifier.text,
    };
  }

  /** Returns a value as text that anyone can read, and that only this hub can make. A process with any of its keys takes it. */
  stamp(purpose: string, value: unknown): string {
    const body = Buffer.from(JSON.stringify(value)).toString("base64url");
    return [body, ...this.#secrets.map((each) => mac(each, purpose, body).toString("base64url"))].join(".");
  }

  /** Returns the value of a text that this hub stamped for the same purpose. */
  unstamp<Value>(purpose: string, text: string | null | undefined): Value | undefined {
    const [body = "", ...given] = text?.split(".") ?? [];
    const claimed = given.map((each) => Buffer.from(each, "base64url")).filter(({ length }) => length === 32);
    const valid = this.#secrets.some((secret) => {
      const own = mac(secret, purpose, body);
      return claimed.some((each) => timingSafeEqual(each, own));
    });
    return valid ? (claimIn(body) as Value) : undefined;
  }
}

/** Returns the value of a stamped text, without checking who made it. */
export function claimIn(text: string): unknown {
  return attempt(() => JSON.parse(Buffer.from(text.replace(/\..*/s, ""), "base64url").toString()));
}

function mac(secret: Buffer, purpose: string, body: string): Buffer {
  return createHmac("sha256", secret).update(`${purpose}\n${body}`).digest();
}
