import { causeOf, errorCode } from "../../../system/errors.ts";
import { SandboxError } from "../../../system/sandbox/plan.ts";
import { ToolFailure, type ToolResult } from "../../conversation/tool.ts";
import { HiddenRootError } from "../../sandbox/spec.ts";
import { UnreadOutput } from "./output.ts";
import type { Explain, Job } from "./run.ts";
import type { Ending } from "./supervise.ts";

const STREAM_MS = 500;

type Runner = (job: Pick<Job, "signal" | "onOutput" | "onStart">) => Promise<Ending>;

/** This is one command, from its start until the last of its output has been read. */
export class Command {
  readonly text: string;
  /** This resolves once the process has started. It stays pending for a command that cannot start. */
  readonly started: Promise<void>;
  /** This resolves once nothing of the command is left. It rejects if the command could not run, or was stopped. */
  readonly finished: Promise<Ending>;
  readonly #stop = new AbortController();
  readonly #unread = new UnreadOutput();
  #live: UnreadOutput | undefined;
  #explain: Explain = () => [];
  #ending: Ending | undefined;

  constructor(text: string, run: Runner) {
    this.text = text;
    let markStarted: () => void;
    this.started = new Promise((resolve) => {
      markStarted = resolve;
    });
    const job: Parameters<Runner>[0] = {
      signal: this.#stop.signal,
      onOutput: (chunk) => {
        this.#unread.add(chunk);
        this.#live?.add(chunk);
      },
      onStart: (explain) => {
        this.#explain = explain;
        markStarted();
      },
    };
    this.finished = run(job).then(
      (ending) => (this.#ending = ending),
      (error: unknown) => {
        const failure: unknown = this.#stop.signal.aborted ? this.#stop.signal.reason : asToolFailure(error);
        this.#ending = { exitCode: null, text: failure instanceof ToolFailure ? failure.message : "It was ended." };
        throw failure;
      },
    );
    this.finished.catch(() => {});
  }

  get running(): boolean {
    return this.#ending === undefined;
  }

  async stop(reason: unknown): Promise<void> {
    this.#stop.abort(reason);
    await this.finished.catch(() => {});
  }

  /** `stream` gives `show` the new output twice a second, until the function that it returns is called. */
  stream(show: (text: string) => void): () => void {
    const live = new UnreadOutput();
    this.#live = live;
    const timer = setInterval(() => {
      const { text } = live.take(false);
      if (text) show(text);
    }, STREAM_MS);
    return () => {
      clearInterval(timer);
      this.#live = undefined;
    };
  }

  /** `read` returns the output that is new, the sandbox's notes on it, and how the command ended, or else `otherwise`. */
  read(otherwise: string = "", otherwiseShown: string = otherwise): ToolResult {
    const ending = this.#ending;
    const { text, omittedBytes } = this.#unread.take(ending !== undefined);
    const failed = ending !== undefined && ending.exitCode !== 0 && !this.#stop.signal.aborted;
    const notes = this.#explain(text, failed || !ending);
    const joined = (said: readonly string[], state: string): string =>
      [text.replace(/\n$/, ""), ...said, ending?.text ?? state].filter((line) => line !== "").join("\n");
    return {
      text: joined(
        notes.map((note) => (typeof note === "string" ? note : note.text)),
        otherwise,
      ),
      shown: joined(
        notes.map((note) => (typeof note === "string" ? note : note.shown)),
        otherwiseShown,
      ),
      failed,
      omittedBytes,
    };
  }
}

function asToolFailure(error: unknown): unknown {
  if (error instanceof HiddenRootError) return new ToolFailure(error.message, error.denial).showing();
  if (error instanceof SandboxError) return new ToolFailure(error.message, { rule: "sandbox" }).showing();
  if (errorCode(error) === undefined) return error;
  return new ToolFailure(`The command could not be run: ${causeOf(error)}. Check the project's folder and /tmp.`);
}
