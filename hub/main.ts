import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pino } from "pino";
import { causeOf } from "../system/errors.ts";
import { EXIT, LISTENING, UsageError } from "../system/exit.ts";
import { VERSION } from "../system/version.ts";
import { type Demo, type DemoOptions, startDemo } from "./demo/demo.ts";
import { hubFolder, readHubConfig } from "./folder/config.ts";
import { addKey, HubKeys, type KeyKind } from "./folder/keys.ts";
import { moveToPostgres, openDatabase, type Storage } from "./folder/open.ts";
import { admitFirstAdmin, issueLink } from "./people/callers.ts";
import { FIRST_ADMIN } from "./people/people.ts";
import { type StartOptions, startHub } from "./start.ts";
import { backUpSqlite } from "./store/database.ts";

export { initHub } from "./folder/init.ts";

const STOP_MS = 10_000;

type Place = Pick<StartOptions, "dir" | "databaseUrl" | "migrations">;

function storageAt({ dir, databaseUrl, migrations }: Place): Storage {
  const folder = hubFolder(dir);
  readHubConfig(folder);
  return { folder, keys: new HubKeys(folder.keys), migrations, databaseUrl };
}

/** Runs a hub until it is told to stop, then ends the process. It logs to stderr. */
export async function serveHub(options: Omit<StartOptions, "clock" | "log">): Promise<never> {
  const stopped = new Promise((resolve) => process.once("SIGINT", resolve).once("SIGTERM", resolve));
  const { hub, address, close } = await startHub({ ...options, clock: Date.now, log: pino(process.stderr) });
  process.stderr.write(`Garrison hub ${VERSION} ${LISTENING} ${address}, as ${hub.config.url}\n`);
  await stopped;
  // A slow download must not hold up a restart. Whatever was acknowledged has committed.
  setTimeout(() => process.exit(EXIT.ok), STOP_MS);
  await close();
  return process.exit(EXIT.ok);
}

/** Runs a demo in a temporary folder until it is told to stop, then removes the folder and ends the process. */
export async function serveDemo(
  options: Omit<DemoOptions, "dir" | "log">,
  announce: (ready: { url: string; dir: string; links: Demo["links"] }) => void,
): Promise<never> {
  const dir = mkdtempSync(join(tmpdir(), "garrison-demo-"));
  process.once("exit", () => rmSync(dir, { recursive: true, force: true }));
  // Nothing in a demo is worth finishing, so it stops at once, even while the fleet is being made.
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.once(signal, () => process.exit(EXIT.ok));
  const { hub, links } = await startDemo({ ...options, dir, log: pino({ level: "warn" }, process.stderr) });
  announce({ url: hub.config.url, dir, links });
  return new Promise(() => {});
}

export function migrateHub(place: Place & { readonly databaseUrl: string }): Promise<number> {
  return moveToPostgres({ ...storageAt(place), databaseUrl: place.databaseUrl });
}

export async function backUpHub(place: Place, out: string): Promise<void> {
  const storage = storageAt(place);
  await (await openDatabase(storage)).destroy();
  if (existsSync(out)) throw new UsageError(`${out} exists, and a backup is never overwritten. Choose another name.`);
  try {
    writeFileSync(out, "", { mode: 0o600 });
    backUpSqlite(storage.folder.database, out);
  } catch (error) {
    rmSync(out, { force: true });
    throw new UsageError(`Cannot write ${out}: ${causeOf(error)}.`);
  }
}

/** Adds a key, which signs from the hub's next start, and returns it as people copy it. */
export function addHubKey(place: Place, kind: KeyKind): string {
  const { folder } = storageAt(place);
  addKey(folder.keys, kind);
  const { keys, witnessKeys, logKey } = new HubKeys(folder.keys).texts();
  return { grant: keys[0], witness: witnessKeys[0], log: logKey }[kind] ?? "";
}

export async function issueAdminLink(place: Place): Promise<string> {
  const storage = storageAt(place);
  const hub = {
    config: readHubConfig(storage.folder),
    keys: storage.keys,
    db: await openDatabase(storage),
    clock: Date.now,
  };
  try {
    await admitFirstAdmin(hub);
    return await issueLink(hub, FIRST_ADMIN.id);
  } finally {
    await hub.db.destroy();
  }
}
