import { spawn } from "node:child_process";
import type { ToolResult } from "../../conversation/tool.ts";
import { commandEnvironment } from "./environment.ts";
import { type Job, supervise, systemProgram } from "./process.ts";

/** Descriptor 3 closes when the daemon dies, however it dies. The watcher is orphaned so that `wait` ignores it. */
const WATCHED = '( (read -r _ <&3; kill -9 0) >/dev/null 2>&1 & ); exec "$@" 3<&-';

export async function runUnsandboxed({ command, context, scratch }: Job): Promise<ToolResult> {
  const args = ["-c", WATCHED, "sh", systemProgram("bash"), "-c", "--", command, "bash"];
  const options = { cwd: context.session.root, env: commandEnvironment(context, scratch.temp()), detached: true };
  return scratch.during((stage) =>
    supervise(context, {
      stage,
      start: (output) => spawn("/bin/sh", args, { ...options, stdio: ["ignore", output, output, "pipe"] }),
    }),
  );
}
