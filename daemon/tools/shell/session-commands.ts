import { setTimeout as sleep } from "node:timers/promises";
import { abortable, onAbort } from "../../../system/abort.ts";
import { Scratch } from "../../../system/sandbox/scratch.ts";
import type { RunningSandbox } from "../../../system/sandbox/start.ts";
import type { Session } from "../../conversation/session.ts";
import { type ToolContext, ToolFailure, type ToolResult } from "../../conversation/tool.ts";
import type { SandboxPlanner } from "../../sandbox/planner.ts";
import { Command } from "./command.ts";
import { runSandboxed, runUnsandboxed } from "./run.ts";
import { openSharedNetwork, type SharedNetwork } from "./shared-network.ts";

const MOST_IN_BACKGROUND = 8;
const MOST_REMEMBERED = 32;
/** A command that is put in the background is given this long to open a port, or to fail. */
const START_MS = 5000;
const POLL_MS = 50;
const POLICY_POLL_MS = 1000;

/** This class runs one session's commands, which share a temp folder and, once one is in the background, a network. */
export class SessionCommands {
  readonly #planner: SandboxPlanner;
  readonly #scratch = new Scratch();
  readonly #commands = new Set<Command>();
  readonly #background = new Map<number, Command>();
  readonly #sandboxes = new Set<RunningSandbox>();
  #network: SharedNetwork | undefined;
  /** The background commands were started under these terms of the policy. */
  #terms: { readonly text: string; readonly timer: NodeJS.Timeout } | undefined;
  #lastId = 0;

  constructor(planner: SandboxPlanner) {
    this.#planner = planner;
  }

  /** `run` runs a command to its end. Without `bwrap`, it runs in no sandbox. */
  async run(text: string, bwrap: string | undefined, context: ToolContext): Promise<ToolResult> {
    if (this.#terms) await this.#followPolicy(context.session);
    const command = this.#start(text, bwrap, context, false);
    const { exitCode } = await attend(command, context, command.finished);
    return { ...command.read(), exitCode };
  }

  /** `runInBackground` returns once the command listens on a port, has ended, or has had time for either. */
  async runInBackground(text: string, bwrap: string | undefined, context: ToolContext): Promise<ToolResult> {
    const { session, bounds } = context;
    await this.#followPolicy(session);
    const running = [...this.#background].flatMap(([id, command]) => (command.running ? id : []));
    if (running.length >= MOST_IN_BACKGROUND) {
      const most = `A session may have ${MOST_IN_BACKGROUND} commands in the background`;
      throw new ToolFailure(`${most}. End one of ${running.join(", ")} with stop_command first.`);
    }
    this.#terms ??= { text: termsOf(session), timer: setInterval(() => this.#followPolicy(session), POLICY_POLL_MS) };
    const command = this.#start(text, bwrap, context, true);
    const ports = await attend(command, context, this.#newPorts(command, Math.min(START_MS, bounds.commandMs)));
    if (!command.running) return command.read();
    const id = ++this.#lastId;
    this.#background.set(id, command);
    for (const [old, { running }] of this.#background)
      if (!running && old <= id - MOST_REMEMBERED) this.#background.delete(old);
    const listening =
      ports.length > 0 ? ` It listens on port ${ports.join(" and ")}, which later commands reach at localhost.` : "";
    return command.read(
      `It runs in the background, with the id ${id}.${listening}`,
      `It runs in the background.${listening}`,
    );
  }

  /** `read` returns a background command's new output, once that has ended or `waitMs` have passed. */
  async read(id: number, waitMs: number, context: ToolContext): Promise<ToolResult> {
    const command = this.#find(id);
    const stopStream = context.onOutput && command.stream(context.onOutput);
    try {
      for (let waited = 0; command.running && waited < waitMs; waited += POLL_MS)
        await abortable(sleep(POLL_MS), context.signal);
    } finally {
      stopStream?.();
    }
    return command.read("It is still running.");
  }

  textOf(id: number): string | undefined {
    return this.#background.get(id)?.text;
  }

  async stop(id: number): Promise<ToolResult> {
    const command = this.#find(id);
    await command.stop(new ToolFailure("The command was stopped."));
    return { ...command.read(), failed: false };
  }

  /** `close` ends every command, and removes the private temp and cache. */
  async close(): Promise<void> {
    await this.#endAll("The session was closed.");
    // A command may have opened the network while it was being stopped.
    this.#network?.close();
    await this.#scratch.remove();
  }

  #start(text: string, bwrap: string | undefined, context: ToolContext, background: boolean): Command {
    const [planner, scratch] = [this.#planner, this.#scratch];
    const limitMs = background ? undefined : context.bounds.commandMs;
    const command = new Command(text, async (watching) => {
      const job = { ...watching, command: text, context, scratch, limitMs };
      if (!bwrap) return runUnsandboxed(job);
      if (background)
        this.#network ??= await openSharedNetwork(planner, context.bounds.sandbox.hosts, { bwrap, scratch });
      return runSandboxed(job, { planner, bwrap, network: this.#network, running: this.#sandboxes });
    });
    const forget = (): boolean => this.#commands.delete(command);
    this.#commands.add(command);
    command.finished.then(forget, forget);
    return command;
  }

  async #newPorts(command: Command, waitMs: number): Promise<number[]> {
    await Promise.race([command.started, command.finished]);
    const before = this.#network?.ports() ?? [];
    for (let waited = 0; command.running && waited < waitMs; waited += POLL_MS) {
      await sleep(POLL_MS);
      const opened = this.#network?.ports().filter((port) => !before.includes(port)) ?? [];
      if (opened.length > 0) return sleep(2 * POLL_MS, opened);
    }
    return [];
  }

  #find(id: number): Command {
    const command = this.#background.get(id);
    if (command) return command;
    const known = [...this.#background.keys()].join(", ") || "none";
    throw new ToolFailure(
      `No background command has the id ${id}. This session has: ${known}. They end when it is closed.`,
    ).showing("There is no such background command.");
  }

  /** A sandbox cannot be narrowed once it runs, so those in the background end when the policy's terms change. */
  async #followPolicy(session: Session): Promise<void> {
    if (!this.#terms || this.#terms.text === termsOf(session)) return;
    const reason =
      "The command was ended, because the policy's [sandbox] changed, or the policy no longer admits work.";
    await this.#endAll(`${reason} Start it again.`);
  }

  async #endAll(reason: string): Promise<void> {
    clearInterval(this.#terms?.timer);
    this.#network?.close();
    [this.#terms, this.#network] = [undefined, undefined];
    await Promise.all([...this.#commands].map((command) => command.stop(new ToolFailure(reason))));
  }
}

function termsOf(session: Session): string {
  const { policy, policyProblem, seatProblem } = session.policySnapshot();
  return JSON.stringify([policy?.parsed.sandbox, !policyProblem, !seatProblem]);
}

/** While `waiting` is pending, the user sees the command's output, and a cancelled turn ends the command. */
async function attend<Value>(
  command: Command,
  { signal, onOutput }: ToolContext,
  waiting: Promise<Value>,
): Promise<Value> {
  const forget = onAbort(signal, () => void command.stop(signal.reason));
  const stopStream = onOutput && command.stream(onOutput);
  try {
    const value = await waiting;
    signal.throwIfAborted();
    return value;
  } finally {
    forget();
    stopStream?.();
  }
}
