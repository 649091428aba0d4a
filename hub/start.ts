import { setTimeout as sleep } from "node:timers/promises";
import { isLoopbackHost } from "../protocol/hub/url.ts";
import type { Clock } from "../system/clock.ts";
import { causeOf, codeOrName } from "../system/errors.ts";
import { UsageError } from "../system/exit.ts";
import type { Log } from "../system/log.ts";
import { change } from "./change.ts";
import { type HubConfig, hubFolder, readHubConfig } from "./folder/config.ts";
import { HubKeys } from "./folder/keys.ts";
import { lockFolder, openDatabase } from "./folder/open.ts";
import { buildServer } from "./http/server.ts";
import type { Hub } from "./hub.ts";
import { PolicyCache } from "./policies/cache.ts";
import { LoanCount, noteRestore } from "./pools/restore.ts";
import { readHead } from "./store/queries.ts";
import { Waiters } from "./waiters.ts";

const NEWS_MS = 100;
const LOANS_MS = 1000;
/** Every install of a fleet reconnects at once when a hub starts. */
const BACKLOG = 8192;

export interface StartOptions {
  readonly dir: string;
  readonly listen?: string | undefined;
  readonly databaseUrl?: string | undefined;
  /** This says that the database was restored from a backup, where the hub might not notice. */
  readonly restored?: boolean | undefined;
  readonly migrations: string;
  /** This folder holds the built console. Without it, the hub serves only its API. */
  readonly consoleFolder?: string;
  readonly generated?: boolean;
  readonly clock: Clock;
  readonly log: Log;
}

export interface RunningHub {
  readonly hub: Hub;
  readonly address: string;
  close(): Promise<void>;
}

function listenAddress({ url, tls }: HubConfig, listen: string | undefined): { host: string; port: number } {
  const own = new URL(url);
  const usual = `${own.hostname === "[::1]" ? own.hostname : "127.0.0.1"}:${own.port || (own.protocol === "https:" ? 443 : 80)}`;
  const [, host, port] = /^(\[[\da-f:]+\]|[\w.-]+):(\d{1,5})$/i.exec(listen ?? usual) ?? [];
  if (!host || Number(port) > 65_535)
    throw new UsageError("--listen must be a host and a port, such as 127.0.0.1:8443.");
  if (!tls && !isLoopbackHost(host))
    throw new UsageError(
      `Plain HTTP is for loopback only, and ${host} is not. Add [tls] to hub.toml, or listen on 127.0.0.1 behind a proxy.`,
    );
  return { host: host.replace(/[[\]]/g, ""), port: Number(port) };
}

export async function startHub(options: StartOptions): Promise<RunningHub> {
  const { databaseUrl, migrations, clock, log } = options;
  const folder = hubFolder(options.dir);
  const config = readHubConfig(folder);
  const where = listenAddress(config, options.listen);
  const keys = new HubKeys(folder.keys);
  const undo: (() => unknown)[] = [];
  const close = async (): Promise<void> => {
    for (const step of undo.splice(0).reverse()) await step();
  };
  try {
    if (databaseUrl === undefined) undo.push(lockFolder(folder).release);
    const db = await openDatabase({ folder, keys, migrations, databaseUrl });
    undo.push(() => db.destroy());
    const head = await readHead(db);
    const loans = new LoanCount(folder.loans, { db, keys, clock });
    const waiters = new Waiters(db, head.tick);
    const checkLoans = quietly(log, "counting loans", () => loans.check());
    const hub: Hub = {
      config,
      keys,
      db,
      clock,
      log,
      policies: new PolicyCache(db),
      waiters,
      onLent: checkLoans,
      generated: options.generated ?? false,
    };
    if (options.restored || head.status === "backup")
      await change(hub, (change) => noteRestore(change, "It was started from a backup."));
    await loans.check();
    undo.push(
      checkLoans,
      repeat(
        NEWS_MS,
        quietly(log, "polling for news", () => waiters.poll()),
      ),
      repeat(LOANS_MS, checkLoans),
    );

    const server = await buildServer(hub, options.consoleFolder);
    undo.push(() => server.close());
    const address = await server.listen({ ...where, backlog: BACKLOG }).catch((error) => {
      throw new UsageError(
        `Cannot listen on ${where.host}:${where.port}: ${causeOf(error)}. Choose another address with --listen.`,
      );
    });
    return { hub, address, close };
  } catch (error) {
    await close();
    throw error;
  }
}

/** Returns a step that never fails. Of failures in a row, as while the database is down, only the first is logged. */
function quietly(log: Log, during: string, step: () => Promise<void>): () => Promise<void> {
  let failing = false;
  return async () => {
    try {
      await step();
      failing = false;
    } catch (error) {
      if (!failing) log.warn({ during, code: codeOrName(error) }, "a background step failed, and is being tried again");
      failing = true;
    }
  };
}

/** Runs a step again and again, and returns the function that ends that. */
function repeat(pauseMs: number, step: () => Promise<void>): () => Promise<void> {
  const stop = new AbortController();
  const running = (async () => {
    while (await sleep(pauseMs, true, { signal: stop.signal }).catch(() => false)) await step();
  })();
  return () => {
    stop.abort();
    return running;
  };
}
