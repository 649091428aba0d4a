import * as z from "zod";
import { errorCode } from "../../../system/errors.ts";
import type { Log } from "../../../system/log.ts";
import type { Environment } from "../../../system/programs.ts";
import { probeSandbox, type SandboxProbe } from "../../../system/sandbox/probe.ts";
import type { Session } from "../../conversation/session.ts";
import { type Action, type Tool, type ToolContext, ToolFailure } from "../../conversation/tool.ts";
import { SandboxPlanner } from "../../sandbox/planner.ts";
import { defineTool } from "../define.ts";
import { SessionCommands } from "./session-commands.ts";

/** Linux takes no single argument of 128 KB. */
const COMMAND_BYTES = 120_000;

const DESCRIPTION =
  "Runs a command with bash in the project's root, and returns its output and exit code. Each call is a new shell " +
  "with no input, and what it starts ends with it. A sandbox lets it write only to the project and $TMPDIR, " +
  "and reach only the hosts that the policy lists. Excluded files are hidden; git hooks and git config are read-only.";

const schema = z.object({
  command: z
    .string()
    .regex(/\S/, "must not be empty")
    .refine((text) => !text.includes("\0"), "must not hold a NUL character")
    .refine((text) => Buffer.byteLength(text) <= COMMAND_BYTES, "is too long: write it to a file and run that")
    .describe("The command line"),
  background: z.boolean().optional().describe("Keep it running, as for a server, and return its id. Do not add &"),
});

const id = z.coerce.number().int().describe("The id that bash gave");
const outputSchema = z.object({
  id,
  wait_secs: z.number().min(0).optional().describe("Wait this long for it to end first"),
});

export interface ShellDeps {
  /** The daemon's variables serve only to find bubblewrap and the upstream proxy. */
  readonly env: Environment;
  /** These certificates verify an upstream proxy that speaks TLS. */
  readonly caFile?: string | undefined;
  readonly log: Log;
}

export class Shell {
  /** These are `bash`, and the tools that read and stop what it has put in the background. */
  readonly tools: readonly Tool[];
  /** Runs share this planner, since a daemon has only one. */
  readonly planner: SandboxPlanner;
  readonly #deps: ShellDeps;
  readonly #sessions = new Map<string, SessionCommands>();
  #probe: SandboxProbe | undefined;

  constructor(deps: ShellDeps) {
    this.#deps = deps;
    this.planner = new SandboxPlanner(deps);
    this.tools = [
      defineTool({
        name: "bash",
        description: DESCRIPTION,
        kind: "execute",
        schema,
        prepare: (args, context) => this.#prepare(args, context),
      }),
      defineTool({
        name: "command_output",
        description: "Returns a background command's new output, and whether it still runs.",
        kind: "read",
        schema: outputSchema,
        prepare: ({ id, wait_secs = 0 }, context) => ({
          title: `Read the output of ${this.#nameOf(id, context)}`,
          run: (now) => this.#commandsOf(now).read(id, Math.min(wait_secs * 1000, now.bounds.commandMs), now),
        }),
      }),
      defineTool({
        name: "stop_command",
        description: "Ends a background command, with all that it started.",
        kind: "other",
        quiet: true,
        schema: z.object({ id }),
        prepare: ({ id }, context) => ({
          title: `Stop ${this.#nameOf(id, context)}`,
          run: (now) => this.#commandsOf(now).stop(id),
        }),
      }),
    ];
  }

  /** `release` ends the session's commands, and removes its private temp and cache. */
  async release(session: Pick<Session, "id">): Promise<void> {
    const commands = this.#sessions.get(session.id);
    this.#sessions.delete(session.id);
    await commands
      ?.close()
      .catch((error: unknown) => this.#deps.log.warn({ code: errorCode(error) }, "temp folder not removed"));
  }

  async close(): Promise<void> {
    await Promise.all([...this.#sessions.keys()].map((id) => this.release({ id })));
  }

  /** A failure is not remembered, so installing bubblewrap needs no restart. */
  async probe(): Promise<SandboxProbe> {
    if (!this.#probe?.available) this.#probe = await probeSandbox(this.#deps.env);
    return this.#probe;
  }

  async #prepare({ command, background }: z.output<typeof schema>, context: ToolContext): Promise<Action> {
    const probe = await this.probe();
    requireSandbox(probe, context);
    const title = titleOf(command);
    return {
      title: background ? `${title} (in the background)` : title,
      command: { text: command, sandboxed: probe.available, background },
      run: async (now) => {
        now.signal.throwIfAborted();
        requireSandbox(probe, now);
        const [commands, bwrap] = [this.#commandsOf(now), probe.available ? probe.program : undefined];
        return background ? commands.runInBackground(command, bwrap, now) : commands.run(command, bwrap, now);
      },
    };
  }

  #nameOf(id: number, { session }: ToolContext): string {
    const text = this.#sessions.get(session.id)?.textOf(id);
    return text === undefined ? "a background command" : titleOf(text);
  }

  #commandsOf({ session }: ToolContext): SessionCommands {
    const commands = this.#sessions.get(session.id) ?? new SessionCommands(this.planner);
    this.#sessions.set(session.id, commands);
    return commands;
  }
}

function titleOf(command: string): string {
  const [first = "", ...more] = command.trim().split("\n");
  return first.length > 200 || more.length > 0 ? `${first.slice(0, 200).toWellFormed()} …` : first;
}

function requireSandbox(probe: SandboxProbe, { bounds }: ToolContext): void {
  if (probe.available || !bounds.sandbox.required) return;
  throw new ToolFailure(
    `Commands are refused, because this machine has no sandbox. ${probe.reason} ` +
      "Or the policy's author may set [sandbox] required = false, and then every command asks.",
    { rule: "sandbox" },
  ).showing();
}
