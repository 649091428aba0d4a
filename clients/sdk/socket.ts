import { spawn } from "node:child_process";
import { constants } from "node:fs";
import { access, readFile } from "node:fs/promises";
import { connect, type Socket } from "node:net";
import { resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { checkSocketFolder, findPaths } from "../../protocol/config/paths.ts";
import { causeOf, errorCode } from "../../system/errors.ts";
import { ALREADY_RUNNING, EXIT, LISTENING, UsageError } from "../../system/exit.ts";
import type { Environment } from "../../system/programs.ts";

const START_MS = 30_000;
const POLL_MS = 10;
const RESPAWN_MS = 500;

export interface SocketOptions {
  /**
   * This environment says where the daemon's files are, and a daemon that is started gets it. The default is this
   * process's.
   */
  readonly env?: Environment;
  /** A daemon is started if none is running, unless this is false. */
  readonly start?: boolean;
  /** This is the path of another daemon's socket. No daemon is ever started on it. */
  readonly socket?: string | undefined;
  /** This is the `garrison` script to start. The default is this package's. */
  readonly executable?: string;
  /**
   * A host that is not the user's Node, such as an editor, supplies the command here. It is called only when a daemon
   * must be started, and it may throw.
   */
  readonly launch?: () => Launch;
  /**
   * With this, the connection and its sessions outlive a restart of the daemon. After a stop or a crash, `restarts`
   * closes the connection, while `always` keeps it and connects again at the next request.
   */
  readonly reconnect?: "restarts" | "always";
}

/** A Launch is a command that runs `garrison`, with its environment. */
export interface Launch {
  readonly command: readonly [program: string, ...args: string[]];
  readonly env: Environment;
}

/** NoDaemon is thrown when no daemon is running, and none was to be started. */
export class NoDaemon extends UsageError {}

/**
 * Opens a socket to the daemon, starting it if need be. Clients never remove a socket, since only the daemon that holds
 * the lock can know that it is stale.
 */
export async function openSocket(options: SocketOptions): Promise<Socket> {
  const env = options.env ?? process.env;
  const usual = findPaths(env).socket;
  const path = options.socket === undefined ? usual : resolve(options.socket);
  const socket = await tryConnect(path);
  if (socket) return socket;
  if (path !== usual) throw new NoDaemon(`No daemon is listening on ${path}. Start it, or leave out --socket.`);
  if (options.start === false) throw await noDaemon(env);
  if (options.launch) return start(path, options.launch());
  const script = options.executable ?? fileURLToPath(new URL("garrison.js", import.meta.url));
  return start(path, { command: [process.execPath, script], env });
}

async function noDaemon(env: Environment): Promise<NoDaemon> {
  const { data, failedStart } = findPaths(env);
  const failure = await readFile(failedStart, "utf8").catch(() => "");
  // A start that fails because the folder is unwritable cannot leave a note there.
  const obstacle = (await unwritable(data)) || (failure && `The last start failed. ${failure}`);
  const advice = obstacle ? `${obstacle}\nThen start one` : "Start one";
  return new NoDaemon(`No Garrison daemon is running. ${advice} with \`garrison restart\`.`);
}

function unwritable(folder: string): Promise<string> {
  return access(folder, constants.W_OK).then(
    () => "",
    (error: unknown) =>
      errorCode(error) === "ENOENT"
        ? ""
        : `None can start, because ${folder} cannot be written: ${causeOf(error)}. Make it writable.`,
  );
}

async function tryConnect(path: string): Promise<Socket | undefined> {
  checkSocketFolder(path);
  // The first use of `performance` loads a dozen of Node's modules, which `status` would feel.
  for (const deadline = process.uptime() + START_MS / 1000; ; await sleep(POLL_MS)) {
    const socket = connect({ path, allowHalfOpen: true });
    const error = await new Promise<unknown>((done) => socket.once("connect", done).once("error", done));
    const code = errorCode(error);
    if (code === undefined) return socket;
    if (code === "ENOENT" || code === "ECONNREFUSED") return undefined;
    // A full backlog is a slow daemon, not a missing one.
    if (code !== "EAGAIN" || process.uptime() > deadline)
      throw new UsageError(`Cannot reach ${path}: ${causeOf(error)}.`);
  }
}

async function start(path: string, launch: Launch): Promise<Socket> {
  const deadline = performance.now() + START_MS;
  let attempt = spawnDaemon(launch);
  try {
    while (performance.now() < deadline) {
      await sleep(POLL_MS);
      const { exit, listening } = attempt;
      // The daemon that we spawned must win or lose first, or it could take over after the winner has been stopped.
      const socket = listening || exit ? await tryConnect(path) : undefined;
      if (socket) return socket;
      if (exit && !exit.message.includes(ALREADY_RUNNING)) {
        const message = `The daemon did not start. ${exit.message.replace(/^garrison: /, "").trim()}`;
        throw exit.code === EXIT.unusable ? new UsageError(message) : new Error(message);
      }
      // The daemon that held the lock may have been on its way out.
      if (exit && performance.now() > exit.at + RESPAWN_MS) attempt = spawnDaemon(launch);
    }
    throw new Error(
      `A daemon is running but did not answer within ${START_MS / 1000} s. See ${findPaths(launch.env).log}.`,
    );
  } finally {
    attempt.detach();
  }
}

interface StartAttempt {
  listening?: boolean;
  exit?: { readonly code: number | null; readonly message: string; readonly at: number };
  detach(): void;
}

function spawnDaemon({ command: [program, ...args], env }: Launch): StartAttempt {
  const child = spawn(program, [...args, "serve"], {
    // The daemon runs in the root folder, so that it keeps no volume busy.
    cwd: "/",
    env: { ...env, GARRISON_HOME: env.GARRISON_HOME && resolve(env.GARRISON_HOME) },
    detached: true,
    stdio: ["ignore", "ignore", "pipe"],
  });
  let message = "";
  const attempt: StartAttempt = {
    detach: () => {
      child.stderr.destroy();
      child.unref();
    },
  };
  child.stderr.setEncoding("utf8").on("data", (text: string) => {
    message += text;
    attempt.listening = message.includes(LISTENING);
  });
  child.on("error", (error) => {
    message += causeOf(error);
  });
  child.on("close", (code) => {
    attempt.exit = { code, message, at: performance.now() };
  });
  return attempt;
}
