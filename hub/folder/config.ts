import type { KeyObject } from "node:crypto";
import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import * as z from "zod";
import { hubUrl, isLoopbackHost } from "../../protocol/hub/url.ts";
import { UsageError } from "../../system/exit.ts";
import { readKey } from "../../system/files/keys.ts";
import { readBounded } from "../../system/files/text.ts";
import { parseToml } from "../../system/files/toml.ts";
import { httpUrl, text, wholeNumber } from "../../system/files/values.ts";

const issuer = httpUrl.refine(
  (url) => !URL.canParse(url) || url.startsWith("https:") || isLoopbackHost(new URL(url).hostname),
  "must start with https://, since plain HTTP is for loopback only",
);

export const hubConfigSchema = z.strictObject({
  url: hubUrl.describe("The address at which installs and browsers reach the hub"),
  trust: z.array(text).min(1).max(16).describe("The public keys that may sign policies"),
  oidc: z
    .strictObject({
      issuer,
      client_id: text,
      client_secret_file: text,
      groups_claim: text.default("groups"),
      scopes: z.array(text).optional().describe("Default: openid, and those of profile, email and groups on offer"),
      signin_days: z.number().positive().max(366).default(30).describe("How long a sign-in keeps a person's seat"),
    })
    .optional(),
  roles: z
    .strictObject({ admin: z.array(text).default([]), auditor: z.array(text).default([]) })
    .prefault({})
    .describe("The groups that have each role. Everyone else is a member"),
  tls: z.strictObject({ cert_file: text, key_file: text }).optional(),
  limits: z
    .strictObject({
      per_address: wholeNumber.min(1).default(120_000).describe("Requests a minute from one address"),
      per_caller: wholeNumber.min(1).default(3000).describe("Requests a minute from one install, token or session"),
      anonymous: wholeNumber.min(1).default(1200).describe("Enrolments and sign-ins begun a minute from one address"),
    })
    .prefault({}),
});

export type HubConfig = z.output<typeof hubConfigSchema> & { readonly roots: readonly KeyObject[] };

/** These are the places in a hub's folder. */
export interface HubFolder {
  readonly dir: string;
  readonly config: string;
  readonly keys: string;
  readonly database: string;
  readonly lock: string;
  readonly loans: string;
}

export function hubFolder(given: string): HubFolder {
  const dir = resolve(given);
  return {
    dir,
    config: join(dir, "hub.toml"),
    keys: join(dir, "keys"),
    database: join(dir, "hub.db"),
    lock: join(dir, "hub.lock"),
    loans: join(dir, "loans"),
  };
}

/** Reads hub.toml. The files that it names are relative to the hub's folder. */
export function readHubConfig(folder: HubFolder): HubConfig {
  if (!existsSync(folder.config))
    throw new UsageError(`${folder.dir} holds no hub. Check --dir, or make one with \`garrison hub init\`.`);
  const config = parseToml(readBounded(folder.config), folder.config, hubConfigSchema);
  const { oidc, tls, trust, url } = config;
  if (tls && !url.startsWith("https:"))
    throw new UsageError(`${folder.config} has [tls], so its url must start with https://.`);
  const at = (file: string): string => resolve(folder.dir, file);
  return {
    ...config,
    oidc: oidc && { ...oidc, client_secret_file: at(oidc.client_secret_file) },
    tls: tls && { cert_file: at(tls.cert_file), key_file: at(tls.key_file) },
    roots: trust.map((file) => readRoot(at(file))),
  };
}

export function readRoot(path: string): KeyObject {
  return readKey(path, "public", "Give the .pub file from `garrison policy keygen`; the .key file stays offline.");
}
