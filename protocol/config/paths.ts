import { hash } from "node:crypto";
import { chmodSync, lstatSync, mkdirSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, isAbsolute, join, resolve } from "node:path";
import { causeOf } from "../../system/errors.ts";
import { UsageError } from "../../system/exit.ts";
import { resolveLinks } from "../../system/paths.ts";
import type { Environment } from "../../system/programs.ts";

export interface Paths {
  /** This is the user's home folder. */
  readonly user: string;
  readonly config: string;
  /** No setting moves it, since it binds the user. */
  readonly systemConfig: string;
  /** This folder holds the database, the trail, the key and the lock. */
  readonly data: string;
  readonly database: string;
  /** This folder holds the state of the agents that `garrison run` starts, in a folder for each agent and project. */
  readonly agents: string;
  /** This file holds what the database could not take yet. */
  readonly overflow: string;
  readonly trail: string;
  readonly key: string;
  readonly lock: string;
  /** This file records why the last start failed, for status to tell. */
  readonly failedStart: string;
  /** This file changes at each `garrison restart`, which tells clients to wait for the next daemon. */
  readonly restartMark: string;
  readonly log: string;
  readonly socket: string;
}

/** macOS allows 103 bytes and Linux 107; a longer path is cut without an error. */
const MAX_SOCKET_PATH_BYTES = 103;

export function findPaths(env: Environment): Paths {
  const user = env.HOME || homedir();
  const folder = (variable: string, fallback: string): string => {
    if (env.GARRISON_HOME) return resolve(env.GARRISON_HOME);
    const base = env[variable];
    return join(base && isAbsolute(base) ? base : join(user, fallback), "garrison");
  };
  const data = folder("XDG_DATA_HOME", ".local/share");
  return {
    user,
    config: join(folder("XDG_CONFIG_HOME", ".config"), "garrison.toml"),
    systemConfig: "/etc/garrison/garrison.toml",
    data,
    database: join(data, "garrison.db"),
    agents: join(data, "garrison.agents"),
    overflow: join(data, "garrison.spare"),
    trail: join(data, "trail.jsonl"),
    key: join(data, "install.key"),
    lock: join(data, "garrison.lock"),
    failedStart: join(data, "garrison.failed"),
    restartMark: join(data, "garrison.restart"),
    log: join(folder("XDG_STATE_HOME", ".local/state"), "garrison.log"),
    socket: socketFor(data),
  };
}

// The socket follows the data folder alone. XDG_RUNTIME_DIR and TMPDIR differ between an editor, a terminal
// and an ssh login, which must all find the one daemon that holds the lock.
function socketFor(data: string): string {
  const beside = join(usable(data, resolveLinks), "garrison.sock");
  if (Buffer.byteLength(beside) <= MAX_SOCKET_PATH_BYTES) return beside;
  return join(shortFolder(), `${hash("sha256", beside).slice(0, 24)}.sock`);
}

function shortFolder(): string {
  return `/tmp/garrison-${process.getuid?.()}`;
}

/** Anyone can make a folder in /tmp, so neither side uses a socket there until it has seen that the folder is ours. */
export function checkSocketFolder(socket: string): void {
  const folder = dirname(socket);
  if (folder !== shortFolder()) return;
  const found = lstatSync(folder, { throwIfNoEntry: false });
  if (found && (!found.isDirectory() || found.uid !== process.getuid?.() || (found.mode & 0o077) !== 0)) {
    throw new UsageError(
      `${folder} is not a folder private to you. Remove it, or set GARRISON_HOME to a shorter path.`,
    );
  }
}

export function makePrivateFolder(folder: string): void {
  usable(folder, () => {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    const { mode, uid } = statSync(folder);
    if (uid !== process.getuid?.() || (mode & 0o1000) !== 0) throw new Error("it belongs to others too");
    if ((mode & 0o077) !== 0) chmodSync(folder, 0o700);
  });
}

function usable<Result>(folder: string, use: (folder: string) => Result): Result {
  try {
    return use(folder);
  } catch (error) {
    throw new UsageError(`Cannot use ${folder}: ${causeOf(error)}. Set GARRISON_HOME to a folder of your own.`);
  }
}
