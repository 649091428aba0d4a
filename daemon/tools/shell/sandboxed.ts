import { spawn } from "node:child_process";
import type { Writable } from "node:stream";
import { sandboxFilter } from "../../../protocol/sandbox-filter.ts";
import { ISOLATION } from "../../../protocol/sandbox-probe.ts";
import type { ToolResult } from "../../conversation/tool.ts";
import type { HttpClientOptions } from "../../net/client.ts";
import { Bridge } from "./bridge.ts";
import { commandEnvironment } from "./environment.ts";
import { mountArguments } from "./mounts.ts";
import type { Placeholders } from "./placeholders.ts";
import { planSandbox } from "./plan.ts";
import { type Job, supervise, systemProgram } from "./process.ts";

export interface Machine {
  readonly bwrap: string;
  /** The daemon's. Nothing of it enters the sandbox. */
  readonly network: HttpClientOptions;
  readonly placeholders: Placeholders;
}

/**
 * `git reset --hard` rewrites every file whose inode the index does not know, and would fail on a stand-in.
 * Each argument up to `--` is a repository that has some.
 */
const REFRESH =
  'while [ "$1" != -- ]; do git -C "$1" update-index -q --refresh >/dev/null 2>&1; shift; done; shift; exec "$@"';

export async function runSandboxed(job: Job, machine: Machine): Promise<ToolResult> {
  const { command, context, scratch } = job;
  const { hosts } = context.bounds.sandbox;
  const bash = [systemProgram("bash"), "-c", "--", command, "bash"];
  return scratch.during(async (stage) => {
    const lease = machine.placeholders.lease();
    const bridge = hosts.length > 0 ? new Bridge(hosts, machine.network) : undefined;
    try {
      const plan = await planSandbox(job, { bwrap: machine.bwrap, stage, lease });
      const env = { ...commandEnvironment(context, plan.view.temp), ...bridge?.environment() };
      const options = [
        ...mountArguments(plan),
        ...["--chdir", context.session.root],
        ...Object.entries(env).flatMap(([name, value]) => ["--setenv", name, value]),
      ];
      const stale = /\bgit\b/.test(command) ? plan.disguised : [];
      const inner = stale.length > 0 ? ["/bin/sh", "-c", REFRESH, "sh", ...stale, "--", ...bash] : bash;
      return await supervise(context, {
        stage,
        notes: () => [...(bridge?.notes() ?? []), ...lease.restore()],
        start: (output) => {
          // Its own session has no terminal to type into, and its group holds the sandbox's first process.
          const child = spawn(machine.bwrap, [...ISOLATION, "--args", "4", "--", ...(bridge?.wrap(inner) ?? inner)], {
            env: {},
            cwd: "/",
            detached: true,
            stdio: ["ignore", output, output, "pipe", "pipe", bridge ? "ipc" : "ignore"],
          });
          (child.stdio?.[3] as Writable | undefined)?.on("error", () => {}).end(sandboxFilter());
          (child.stdio?.[4] as Writable | undefined)?.on("error", () => {}).end(`${options.join("\0")}\0`);
          bridge?.attach(child);
          return child;
        },
      });
    } finally {
      bridge?.close();
      lease.end();
    }
  });
}
