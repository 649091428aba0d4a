import { rmSync, writeFileSync } from "node:fs";
import { setFlagsFromString } from "node:v8";
import { findPaths } from "../protocol/config/paths.ts";
import { ALREADY_RUNNING, EXIT, LISTENING, UsageError } from "../system/exit.ts";
import { logBug } from "../system/log.ts";
import { VERSION } from "../system/version.ts";
import { compose } from "./compose/daemon.ts";
import { StoreUnavailable } from "./store/database.ts";

export { checkSqlite } from "../system/sqlite/native.ts";
export { repairDatabase } from "./compose/repair.ts";

const WATCH_MS = 2000;
const STOP_MS = 15_000;
/** Under load, V8's eager growth of each generation and its optimising of undici's WebAssembly each cost tens of MB. */
const LEAN_V8 = [
  "--semi-space-growth-factor=1",
  "--heap-growing-percent=50",
  "--no-wasm-dynamic-tiering",
  "--no-wasm-tier-up",
];

/** Runs the daemon until it is told to stop, then ends the process. It throws `UsageError` if it cannot start. */
export async function serve(migrations: string): Promise<never> {
  for (const flag of LEAN_V8) setFlagsFromString(flag);
  // A client that started this process closes the pipe once the daemon answers.
  process.stderr.on("error", () => {});
  let stop = (): void => {};
  const stopped = new Promise<void>((resolve) => {
    stop = resolve;
  });
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => stop());
  // Past a file size limit the write must fail and degrade the trail, not end the process.
  process.on("SIGXFSZ", () => {});

  const { log, paths, checkOwnFiles, close } = await compose({
    env: process.env,
    migrations,
    clock: Date.now,
    onShutdown: stop,
  }).catch(noteFailedStart);
  rmSync(paths.failedStart, { force: true });
  const fail = (message: string): never => {
    log.error(message);
    process.stderr.write(`garrison: ${message}\n`);
    return process.exit(EXIT.malfunction);
  };
  // After a bug that nothing caught, no state can be trusted. The next client starts a fresh daemon.
  process.on("uncaughtException", (error) => fail(`Stopped by a bug, reference ${logBug(log, error, "the daemon")}.`));
  const watch = setInterval(async () => {
    // The daemon exits without closing anything, because the files at these paths may now be another daemon's.
    if (!(await checkOwnFiles().catch(() => true))) fail("Stopped, because the lock file was removed.");
  }, WATCH_MS);
  process.stderr.write(`Garrison ${VERSION} ${LISTENING} ${paths.socket}\n`);

  await stopped;
  clearInterval(watch);
  setTimeout(() => fail("Stopped without finishing, because closing took too long."), STOP_MS);
  await close();
  return process.exit(EXIT.ok);
}

/** An editor that starts the daemon may show no one why it failed, so that is left where status looks. */
function noteFailedStart(error: unknown): never {
  const failure = error instanceof StoreUnavailable ? new UsageError(`Cannot start: ${error.message}.`) : error;
  try {
    if (failure instanceof UsageError && !failure.message.includes(ALREADY_RUNNING))
      writeFileSync(findPaths(process.env).failedStart, failure.message, { mode: 0o600 });
  } catch {
    // The folder may be the very thing that failed.
  }
  throw failure;
}
