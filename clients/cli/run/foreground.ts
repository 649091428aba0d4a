import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { constants } from "node:os";
import type { Writable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { isatty } from "node:tty";
import type { RunStart } from "../../../protocol/methods/run.ts";
import { onAbort } from "../../../system/abort.ts";
import type { ConnectionHandler } from "../../../system/sandbox/bridge.ts";
import type { SandboxPlan } from "../../../system/sandbox/plan.ts";
import { commandOf, signalProcess, stateOf } from "../../../system/sandbox/processes.ts";
import { startSandbox } from "../../../system/sandbox/start.ts";
import { followJobControl } from "./job-control.ts";

const PASSED_ON = ["SIGHUP", "SIGINT", "SIGQUIT", "SIGTERM", "SIGUSR1", "SIGUSR2"] as const;
const FROM_KEYS: readonly string[] = ["SIGINT", "SIGQUIT"];
const START_POLL_MS = 10;
/** A program that must end has this long to put the terminal back, before it is killed. */
const HALT_MS = 500;

/** Descriptor 3 closes with no line on it only if this process is killed. The program is then killed too. */
const WATCHED = '( (trap "" HUP INT QUIT TERM; read -r _ <&3 || kill -9 $$) >/dev/null 2>&1 & ); exec "$@" 3<&-';

export interface Ending {
  /** A program that a signal ended has 128 and the signal's number, as in a shell. */
  readonly exitCode: number;
  /** These sentences say what the sandbox undid, and why it ended the program. */
  readonly notes: readonly string[];
}

/** Runs a program on this process's own input, output and terminal, and passes signals on to it. `halted` ends it. */
export function runInForeground(
  plan: RunStart["plan"],
  onConnection: ConnectionHandler,
  halted: AbortSignal,
): Promise<Ending> {
  return "bwrap" in plan ? runSandboxed(plan, onConnection, halted) : runUnsandboxed(plan, halted);
}

async function runSandboxed(plan: SandboxPlan, onConnection: ConnectionHandler, halted: AbortSignal): Promise<Ending> {
  const onTerminal = stateOf(process.pid)?.hasTerminal ?? false;
  const sandbox = startSandbox(plan, { stdio: ["inherit", "inherit", "inherit"], onConnection, onTerminal });
  const { child, namespaces } = sandbox;
  const findCommand = async (): Promise<number | undefined> => {
    const init = (await namespaces)?.pid;
    for (; init !== undefined && child.exitCode === null && child.signalCode === null; await sleep(START_POLL_MS)) {
      const pid = commandOf(init);
      if (pid !== undefined) return pid;
    }
    return undefined;
  };
  let found: Promise<number | undefined> | undefined;
  const command = (): Promise<number | undefined> => (found ??= findCommand());
  const stopFollowing = onTerminal ? followJobControl(sandbox, command) : undefined;
  const exitCode = await passingSignals(child, command, halted).finally(stopFollowing);
  return { exitCode, notes: sandbox.cleanUp() };
}

async function runUnsandboxed({ command, cwd, env }: RunStart["plan"], halted: AbortSignal): Promise<Ending> {
  const child = spawn("/bin/sh", ["-c", WATCHED, "sh", ...command], {
    ...{ cwd, env },
    stdio: ["inherit", "inherit", "inherit", "pipe"],
  });
  const exitCode = await passingSignals(child, async () => child.pid, halted);
  (child.stdio[3] as Writable).on("error", () => {}).end("\n");
  return { exitCode, notes: [] };
}

async function passingSignals(
  child: ChildProcess,
  command: () => Promise<number | undefined>,
  halted: AbortSignal,
): Promise<number> {
  let interrupted = false;
  const pass = (signal: NodeJS.Signals): void => {
    interrupted ||= signal === "SIGINT";
    // The terminal has already sent its own signals to the whole group.
    if (FROM_KEYS.includes(signal) && (stateOf(process.pid)?.inForeground ?? isatty(0))) return;
    void command().then((pid) => signalProcess(pid, signal));
  };
  for (const signal of PASSED_ON) process.on(signal, pass);
  const forget = onAbort(halted, () => {
    pass("SIGTERM");
    setTimeout(() => child.kill("SIGKILL"), HALT_MS).unref();
  });
  try {
    const [code, signal] = (await once(child, "exit")) as [number | null, NodeJS.Signals];
    const exitCode = code ?? 128 + constants.signals[signal];
    // A shell goes on with its loop or script after Ctrl-C, unless its child died of that signal.
    if (interrupted && exitCode === 128 + constants.signals.SIGINT)
      process.once("exit", () => process.kill(process.pid, "SIGINT"));
    return exitCode;
  } finally {
    forget();
    for (const signal of PASSED_ON) process.off(signal, pass);
  }
}
