import { spawn } from "node:child_process";
import type { Clock } from "../../system/clock.ts";
import { codeOrName } from "../../system/errors.ts";
import { type Environment, findProgram, SYSTEM_PATH, signalGroup } from "../../system/programs.ts";
import { type ApiKey, checkedKey, MAX_KEY_BYTES, missingKey } from "./api-key.ts";

const TIMEOUT_MS = 30_000;
const MAX_AGE_MS = 5 * 60_000;
/** A command that fails, or whose keys are all refused, runs no more often than this. */
const PAUSE_MS = 5000;
const FIX = "Run the command yourself to see why; it must print the key and nothing else.";

export interface KeyCommandOptions {
  readonly providerName: string;
  readonly command: readonly string[];
  readonly env: Environment;
  readonly clock: Clock;
  readonly timeoutMs?: number;
}

/** This holds the key that an `api_key_command` printed. Requests that need a new key share one run. */
export class KeyCommand {
  readonly #options: KeyCommandOptions;
  #last:
    | { readonly key: ApiKey; readonly time: number; refused: boolean; readonly followsRefusal: boolean }
    | undefined;
  #running: Promise<ApiKey> | undefined;

  constructor(options: KeyCommandOptions) {
    this.#options = options;
  }

  get lastKey(): ApiKey | undefined {
    return this.#last?.key;
  }

  async key(): Promise<ApiKey> {
    const last = this.#last;
    if (last && !last.refused && this.#isYoungerThan(last.key.problem ? PAUSE_MS : MAX_AGE_MS)) return last.key;
    this.#running ??= runCommand(this.#options).then((key) => {
      this.#last = { key, time: this.#options.clock(), refused: false, followsRefusal: last?.refused ?? false };
      this.#running = undefined;
      return key;
    });
    return this.#running;
  }

  /** Notes that the provider refused a key, and says whether the next request may get another. */
  noteRefused(key: ApiKey): boolean {
    const last = this.#last;
    if (last?.key !== key) return true;
    last.refused ||= !(last.followsRefusal && this.#isYoungerThan(PAUSE_MS));
    return last.refused;
  }

  /** Returns why the last run gave no key. */
  problem(): string | undefined {
    return this.#last?.key.problem;
  }

  #isYoungerThan(limitMs: number): boolean {
    return Math.abs(this.#options.clock() - (this.#last?.time ?? 0)) < limitMs;
  }
}

/** Runs the command with no shell. Nothing that it prints is quoted in a problem, since any of it may be a secret. */
async function runCommand({ providerName, command, env, timeoutMs = TIMEOUT_MS }: KeyCommandOptions): Promise<ApiKey> {
  const [name = "", ...args] = command;
  const source = `api_key_command ${name}`;
  const program = name.includes("/") ? name : findProgram(name, env.PATH ?? SYSTEM_PATH);
  if (!program)
    return missingKey(providerName, `${source} is not on the daemon's PATH`, "Give the program's full path.");
  const { output, failure } = await outputOf(program, args, env, timeoutMs).catch(notStarted);
  if (failure) return missingKey(providerName, `${source} ${failure}`, FIX);
  return checkedKey(output, providerName, `the output of ${source}`, FIX);
}

interface Run {
  readonly output?: string;
  readonly failure?: string;
}

function notStarted(error: unknown): Run {
  return { failure: `cannot be started (${codeOrName(error)})` };
}

function outputOf(program: string, args: readonly string[], env: Environment, timeoutMs: number): Promise<Run> {
  return new Promise((resolve) => {
    const child = spawn(program, args, { env, cwd: "/", detached: true, stdio: ["ignore", "pipe", "ignore"] });
    let output = Buffer.alloc(0);
    const timer = setTimeout(() => stop(`took more than ${timeoutMs / 1000} seconds`), timeoutMs).unref();

    function kill(): void {
      if (child.pid) signalGroup(child.pid, "SIGKILL");
    }
    function finish(run: Run): void {
      clearTimeout(timer);
      process.off("exit", kill);
      resolve(run);
    }
    function stop(failure: string): void {
      kill();
      child.stdout.destroy();
      finish({ failure });
    }

    process.once("exit", kill);
    child.stdout.on("data", (chunk: Buffer) => {
      output = Buffer.concat([output, chunk]);
      if (output.length > MAX_KEY_BYTES) stop(`printed more than ${MAX_KEY_BYTES / 1024} KiB`);
    });
    child.on("error", (error) => finish(notStarted(error)));
    child.on("close", (code, signal) =>
      finish(code === 0 ? { output: output.toString() } : { failure: `ended with ${signal ?? `exit code ${code}`}` }),
    );
  });
}
