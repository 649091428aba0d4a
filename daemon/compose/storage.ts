import { dirname } from "node:path";
import { type Config, loadConfig } from "../../protocol/config/load.ts";
import { makePrivateFolder, type Paths } from "../../protocol/config/paths.ts";
import { type PlaceholderFor, placeholders } from "../../protocol/secrets/redact.ts";
import type { Clock } from "../../system/clock.ts";
import type { Log } from "../../system/log.ts";
import { openLogFile } from "../../system/log-file.ts";
import { createHttpClient, type HttpClient } from "../../system/net/client.ts";
import type { Environment } from "../../system/programs.ts";
import { Store } from "../store/database.ts";
import { OutboxRows } from "../store/outbox.ts";
import { OverflowFile } from "../store/overflow-file.ts";
import { StoredValue } from "../store/stored-value.ts";
import { derivedKey, type Install, loadInstall } from "../trail/install.ts";
import { Outbox } from "../trail/outbox.ts";
import { Cursor, type Position } from "../trail/shipping/cursor.ts";
import { Shipper } from "../trail/shipping/shipper.ts";
import { Trail } from "../trail/trail.ts";

export interface StartOptions {
  readonly env: Environment;
  readonly paths: Paths;
  readonly migrations: string;
  readonly clock: Clock;
  /** Registers what to do at the end. The last one registered runs first. */
  readonly defer: (closer: () => unknown) => void;
}

export interface Storage extends StartOptions {
  readonly config: Config;
  readonly log: Log;
  readonly http: HttpClient;
  readonly store: Store;
  readonly overflow: OverflowFile;
  readonly install: Install;
  readonly installId: string;
  readonly placeholderFor: PlaceholderFor;
  /** This is the key of the hashes by which excluded text is recognised. */
  readonly copiesKey: Buffer;
  /** This keys the digests of commands in the trail. */
  readonly commandKey: Buffer;
  /** This is a moment before this daemon sealed anything. */
  readonly startedAt: number;
  readonly trail: Trail;
  readonly outbox: Outbox;
  readonly shipper: Shipper;
}

/** Opens the files and connections that everything else stands on. */
export async function openStorage(options: StartOptions): Promise<Storage> {
  const { env, paths, clock, defer } = options;
  const config = loadConfig(paths, env);
  makePrivateFolder(dirname(paths.log));
  const { log, close: closeLog } = openLogFile(paths.log, config.logLevel);
  defer(closeLog);
  defer(() => log.info("stopped"));
  const http = createHttpClient({ env, caFile: config.caFile });
  defer(() => http.close());
  const store = new Store(paths.database, options.migrations);
  defer(() => store.close());
  const overflow = new OverflowFile(paths.overflow);

  const startedAt = clock();
  const install = loadInstall(paths.key, store);
  const trail = await Trail.open({ path: paths.trail, install, store, overflow, clock, log });
  defer(() => trail.close());
  if (install.lostDatabase) await trail.sealEventually({ kind: "recovery", event: "new_database" });

  const outbox = new Outbox(new OutboxRows(store), trail, log);
  await outbox.flush();
  defer(() => outbox.flush());

  const cursor = new Cursor(paths.trail, new StoredValue<Position>(store, "trail.shipped"));
  const shipper = new Shipper({ shipping: config.shipping, installId: install.id, trail, cursor, http, clock, log });
  defer(() => shipper.close());
  await shipper.start();

  const placeholderFor = placeholders(derivedKey(install, "placeholders"));
  const commandKey = derivedKey(install, "command digests");
  return {
    ...options,
    copiesKey: derivedKey(install, "copies"),
    commandKey,
    config,
    log,
    http,
    store,
    overflow,
    install,
    installId: install.id,
    placeholderFor,
    startedAt,
    trail,
    outbox,
    shipper,
  };
}
