import { spawn } from "node:child_process";
import { SYSTEM_PATH } from "../../../system/programs.ts";
import { tempVariables } from "../../../system/sandbox/scratch.ts";
import { type RunningSandbox, startSandbox } from "../../../system/sandbox/start.ts";
import type { ToolContext } from "../../conversation/tool.ts";
import type { SandboxPlanner } from "../../sandbox/planner.ts";
import type { SandboxSpec } from "../../sandbox/spec.ts";
import { explainFailure, type Note } from "./explain.ts";
import type { SharedNetwork } from "./shared-network.ts";
import { type Ending, type Supervision, supervise, systemProgram } from "./supervise.ts";

/** Descriptor 3 closes when the daemon dies, however it dies. The watcher is orphaned so that `wait` ignores it. */
const WATCHED = '( (read -r _ <&3; kill -9 0) >/dev/null 2>&1 & ); exec "$@" 3<&-';

export interface Job extends Supervision {
  readonly command: string;
  readonly context: Pick<ToolContext, "session" | "env" | "bounds">;
  /** This is called as the command starts. */
  onStart(explain: Explain): void;
}

/** This function returns the sandbox's notes on some output: what it refused, and where it is a likely cause. */
export type Explain = (output: string, failed: boolean) => Note[];

export interface SandboxSetting {
  readonly planner: SandboxPlanner;
  readonly bwrap: string;
  /** A command without a shared network has one of its own. */
  readonly network: SharedNetwork | undefined;
  /** These are the session's sandboxes that are running. */
  readonly running: Set<RunningSandbox>;
}

export async function runSandboxed(job: Job, { planner, bwrap, network, running }: SandboxSetting): Promise<Ending> {
  const spec = sandboxSpec(job);
  const planned = await planner.plan(spec, { bwrap, scratch: job.scratch, signal: job.signal });
  const { plan, onConnection } = planned;
  const guardNotes: string[] = [];
  let sandbox: RunningSandbox | undefined;
  try {
    // A server in the background could otherwise hand this command a file that has been excluded since it started.
    await Promise.all([...running].map((other) => other.hide(plan.hidden)));
    return await supervise(job, (output) => {
      sandbox = startSandbox(plan, { stdio: ["ignore", output, output], onConnection, networkOf: network?.namespaces });
      running.add(sandbox);
      job.onStart((text, failed) => [
        ...(network ?? planned).notes(),
        ...explainFailure({ command: job.command, output: text, failed, spec, plan }),
        ...guardNotes.splice(0),
      ]);
      return sandbox.child;
    });
  } finally {
    if (sandbox) running.delete(sandbox);
    guardNotes.push(...(sandbox?.cleanUp() ?? []));
    planned.release();
  }
}

export function runUnsandboxed(job: Job): Promise<Ending> {
  const { command, context, scratch } = job;
  const args = ["-c", WATCHED, "sh", ...bashCommand(command)];
  const env = { ...commandEnvironment(context), ...tempVariables(scratch.temp()) };
  const options = { cwd: context.session.root, env, detached: true };
  return supervise(job, (output) => {
    job.onStart(() => []);
    return spawn("/bin/sh", args, { ...options, stdio: ["ignore", output, output, "pipe"] });
  });
}

function sandboxSpec({ command, context }: Job): SandboxSpec {
  const { session, bounds } = context;
  return {
    command: bashCommand(command),
    usesGit: /\bgit\b/.test(command),
    env: commandEnvironment(context),
    root: session.root,
    cwd: session.cwd,
    home: bounds.home,
    writable: bounds.sandbox.writable,
    forbidden: bounds.forbidden,
    exclusions: bounds.exclusions,
    neighbours: bounds.neighbours,
    hosts: bounds.sandbox.hosts,
  };
}

function bashCommand(command: string): string[] {
  return [systemProgram("bash"), "-c", "--", command, "bash"];
}

/**
 * `commandEnvironment` returns the client's shared variables, and those that tell programs that nobody is at a
 * terminal.
 */
function commandEnvironment({ env, bounds }: Job["context"]): Record<string, string> {
  const shared = Object.entries(env).filter(
    (entry): entry is [string, string] => /^\w+$/.test(entry[0]) && entry[1]?.includes("\0") === false,
  );
  return {
    PATH: SYSTEM_PATH,
    ...Object.fromEntries(shared),
    HOME: bounds.home,
    npm_config_update_notifier: "false",
    TERM: "dumb",
    PAGER: "cat",
    GIT_PAGER: "cat",
    GIT_EDITOR: "true",
    GIT_TERMINAL_PROMPT: "0",
  };
}
