import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fingerprintOf } from "../../protocol/hub/signed.ts";
import { hubUrl } from "../../protocol/hub/url.ts";
import type { Clock } from "../../system/clock.ts";
import { causeOf } from "../../system/errors.ts";
import { UsageError } from "../../system/exit.ts";
import { change } from "../change.ts";
import { admitFirstAdmin, issueLink } from "../people/callers.ts";
import { FIRST_ADMIN } from "../people/people.ts";
import { issueToken } from "../people/tokens.ts";
import { migrate, openSqlite } from "../store/database.ts";
import { type HubFolder, hubFolder, readHubConfig, readRoot } from "./config.ts";
import { addKey, HubKeys, KEY_KINDS } from "./keys.ts";

export interface InitOptions {
  readonly dir: string;
  readonly url: string;
  /** These are the files of the roots' public keys. */
  readonly trust: readonly string[];
  readonly migrations: string;
  readonly clock?: Clock;
}

export interface NewHub {
  readonly key: string;
  readonly witnessKey: string;
  readonly logKey: string;
  readonly adminToken: string;
  readonly adminLink: string;
  readonly url: string;
  readonly config: string;
  readonly rootFingerprints: readonly string[];
}

function starterConfig(url: string, roots: readonly string[]): string {
  return `url = "${url}"
trust = ${JSON.stringify(roots)}

# People sign in with your identity provider. Register ${url}/signin/callback there.
# [oidc]
# issuer = "https://login.example.com"
# client_id = "garrison"
# client_secret_file = "oidc.secret"
# groups_claim = "groups"
# signin_days = 30

# These groups have each role. Everyone else is a member, and sees only their own installs.
# [roles]
# admin = ["security"]
# auditor = ["audit"]

# Without this table the hub listens only on loopback, for a proxy that does TLS.
# [tls]
# cert_file = "hub.crt"
# key_file = "hub.key"
`;
}

/** Makes a hub's folder: its config, its keys, and a database with the first admin. */
export async function initHub(options: InitOptions): Promise<NewHub> {
  const { data: url, error } = hubUrl.safeParse(options.url);
  if (error) throw new UsageError(`--url ${error.issues[0]?.message}.`);
  const folder = hubFolder(options.dir);
  if ([folder.config, folder.keys, folder.database].some(existsSync))
    throw new UsageError(`${folder.dir} already holds a hub, and one is never overwritten. Choose another folder.`);
  writeFiles(folder, url, options.trust);

  const config = readHubConfig(folder);
  const keys = new HubKeys(folder.keys);
  const hub = { config, keys, clock: options.clock ?? Date.now, db: openSqlite(folder.database) };
  try {
    await migrate(hub.db, options.migrations, async (tx) => {
      await tx.insertInto("head").values({ id: 1, tick: 0, policy_changes: 0, status: "live" }).execute();
    });
    await admitFirstAdmin(hub);
    const request = { kind: "api", person_id: FIRST_ADMIN.id, role: "admin", label: "hub init" } as const;
    const { token: adminToken } = await change(hub, (change) => issueToken(change, {}, request));
    const {
      keys: [key = ""],
      witnessKeys: [witnessKey = ""],
      logKey,
    } = keys.texts();
    const adminLink = await issueLink(hub, FIRST_ADMIN.id);
    return {
      key,
      witnessKey,
      logKey,
      adminToken,
      adminLink,
      url,
      config: folder.config,
      rootFingerprints: config.roots.map(fingerprintOf),
    };
  } finally {
    await hub.db.destroy();
  }
}

function writeFiles(folder: HubFolder, url: string, trust: readonly string[]): void {
  const roots = trust.map((file, index) => ({ name: `root-${index + 1}.pub`, key: readRoot(file) }));
  try {
    mkdirSync(folder.keys, { recursive: true, mode: 0o700 });
    for (const kind of KEY_KINDS) addKey(folder.keys, kind);
    for (const { name, key } of roots)
      writeFileSync(join(folder.dir, name), key.export({ type: "spki", format: "pem" }));
    writeFileSync(folder.database, "", { mode: 0o600 });
    writeFileSync(
      folder.config,
      starterConfig(
        url,
        roots.map(({ name }) => name),
      ),
    );
  } catch (error) {
    throw new UsageError(`Cannot write in ${folder.dir}: ${causeOf(error)}.`);
  }
}
