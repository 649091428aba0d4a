import { type ChildProcess, execFile } from "node:child_process";
import { once } from "node:events";
import { closeSync, constants, openSync } from "node:fs";
import { Socket } from "node:net";
import { join } from "node:path";
import { promisify } from "node:util";
import { onAbort } from "../../../system/abort.ts";
import { findProgram, SYSTEM_PATH, signalGroup } from "../../../system/programs.ts";
import type { Scratch } from "../../../system/sandbox/scratch.ts";
import { ToolFailure } from "../../conversation/tool.ts";

/** Output is awaited for this long once the command has ended. */
const DRAIN_MS = 2000;
const TICK_MS = 250;

export interface Supervision {
  readonly scratch: Scratch;
  /** This signal ends the process. */
  readonly signal: AbortSignal;
  /** A process without a limit runs until it ends or is ended. */
  readonly limitMs: number | undefined;
  onOutput(chunk: Buffer): void;
}

export interface Ending {
  /** This is null for a process that was ended. */
  readonly exitCode: number | null;
  /** This sentence tells the model how the process ended. */
  readonly text: string;
}

export function systemProgram(name: string): string {
  const program = findProgram(name, SYSTEM_PATH);
  if (program) return program;
  throw new ToolFailure(`Commands need ${name}, which is not in ${SYSTEM_PATH}. Install it.`).showing();
}

/**
 * `supervise` runs a process to its end, its time limit or its cancellation, and leaves nothing of its group. `start`
 * starts it in a group of its own, writing to the descriptor.
 */
export function supervise(supervision: Supervision, start: (output: number) => ChildProcess): Promise<Ending> {
  const { scratch, signal, limitMs, onOutput } = supervision;
  return scratch.withStage(async (stage) => {
    // Node's own pipes are sockets, on which `> /dev/stderr` fails.
    const pipe = join(stage, "output");
    await promisify(execFile)(systemProgram("mkfifo"), [pipe], { env: {} });
    signal.throwIfAborted();
    const reader = new Socket({ fd: openSync(pipe, constants.O_RDONLY | constants.O_NONBLOCK), writable: false });
    const drained = new Promise((resolve) => reader.on("close", resolve));
    reader.on("data", onOutput).on("error", () => {});
    const child = startWritingTo(pipe, start, reader);

    let timedOut = false;
    const stopTimer = afterAwake(limitMs, () => {
      timedOut = true;
      killGroup(child);
    });
    const forget = onAbort(signal, () => killGroup(child));
    try {
      await once(child, "exit");
    } finally {
      stopTimer();
      forget();
      killGroup(child);
      const drainLimit = setTimeout(() => reader.destroy(), DRAIN_MS);
      await drained;
      clearTimeout(drainLimit);
      for (const stream of child.stdio ?? []) stream?.destroy();
    }
    signal.throwIfAborted();
    const { exitCode, signalCode } = child;
    if (exitCode !== null) return { exitCode, text: `Exit code: ${exitCode}` };
    const text = timedOut
      ? `The command timed out after ${(limitMs ?? 0) / 1000} s, its time limit, and was ended.`
      : `The command was ended by ${signalCode}.`;
    return { exitCode, text };
  });
}

/**
 * `afterAwake` calls `action` once the machine has been awake for `ms`, and returns the function that cancels this. A
 * timer may run on through a sleep, so this counts ticks, and one that is very late counts as two.
 */
function afterAwake(ms: number | undefined, action: () => void): () => void {
  if (ms === undefined) return () => {};
  let [left, last] = [ms, performance.now()];
  const timer = setInterval(() => {
    left -= Math.min(performance.now() - last, 2 * TICK_MS);
    last = performance.now();
    if (left <= 0) action();
  }, TICK_MS);
  return () => clearInterval(timer);
}

function startWritingTo(pipe: string, start: (output: number) => ChildProcess, reader: Socket): ChildProcess {
  let writer: number | undefined;
  try {
    writer = openSync(pipe, constants.O_WRONLY);
    return start(writer);
  } catch (error) {
    reader.destroy();
    throw error;
  } finally {
    if (writer !== undefined) closeSync(writer);
  }
}

function killGroup({ pid }: ChildProcess): void {
  if (pid !== undefined) signalGroup(pid, "SIGKILL");
}
