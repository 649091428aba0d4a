import { spawn } from "node:child_process";
import { once } from "node:events";
import { accessSync, constants, statSync } from "node:fs";
import { delimiter, isAbsolute, join } from "node:path";
import type { Readable, Writable } from "node:stream";
import type { Environment } from "./home.ts";
import { sandboxFilter } from "./sandbox-filter.ts";
import { causeOf } from "./system-error.ts";

export type SandboxProbe = { available: true; program: string } | { available: false; reason: string };

export const SYSTEM_PATH = "/usr/bin:/bin:/usr/local/bin:/run/current-system/sw/bin";

/** What every sandbox starts from. The filter is read from descriptor 3. */
export const ISOLATION: readonly string[] =
  "--unshare-all --unshare-user --die-with-parent --cap-drop ALL --seccomp 3".split(" ");

/** Root needs no capability to write the kernel's settings, so those are covered. */
export const KERNEL_MOUNTS: readonly string[] = [
  ...["--dev", "/dev", "--proc", "/proc"],
  ...["/proc/sys", "/proc/sysrq-trigger"].flatMap((path) => ["--ro-bind-try", path, path]),
];

const TIMEOUT_MS = 20_000;

/** Really runs a sandbox, since a machine may have bubblewrap and still forbid its namespaces. */
export async function probeSandbox(env: Environment): Promise<SandboxProbe> {
  if (process.platform !== "linux" || !sandboxFilter()) {
    const here = `${process.platform} on ${process.arch}`;
    return unavailable(`The sandbox needs Linux on x64 or arm64, and this is ${here}. Use a Linux virtual machine.`);
  }
  const program = findProgram("bwrap", env.PATH ?? SYSTEM_PATH);
  if (!program) {
    return unavailable("bwrap is not on the daemon's PATH. Install bubblewrap: apt install bubblewrap, or the like.");
  }
  const { code, stderr } = await runReadOnly(program, ["/bin/sh", "-c", ":"], {}).catch((error: unknown) => ({
    code: null,
    stderr: causeOf(error),
  }));
  if (code === 0) return { available: true, program };
  return unavailable(
    `${program} cannot start a sandbox (${stderr.trim().slice(0, 300) || "it gave no cause"}). Allow it unprivileged ` +
      "user namespaces: see the sysctls user.max_user_namespaces and kernel.apparmor_restrict_unprivileged_userns, " +
      "or the container's security options.",
  );
}

/** Runs a program that may read everything, and write and reach nothing. */
export async function runReadOnly(
  bwrap: string,
  command: readonly string[],
  env: Environment,
): Promise<{ code: number | null; stdout: string; stderr: string }> {
  const child = spawn(bwrap, [...ISOLATION, "--ro-bind", "/", "/", ...KERNEL_MOUNTS, "--", ...command], {
    env,
    cwd: "/",
    detached: true,
    stdio: ["ignore", "pipe", "pipe", "pipe"],
  });
  await once(child, "spawn");
  const timer = setTimeout(() => child.kill("SIGKILL"), TIMEOUT_MS);
  (child.stdio[3] as Writable).on("error", () => {}).end(sandboxFilter());
  const text = async (stream: Readable | null): Promise<string> =>
    Buffer.concat((await stream?.toArray()) ?? []).toString();
  const [stdout, stderr] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "exit")]).finally(
    () => clearTimeout(timer),
  );
  return { code: child.exitCode, stdout, stderr };
}

/** Relative entries are skipped, and so is `node_modules`, which npm puts on the PATH and a command may write. */
export function findProgram(name: string, path: string): string | undefined {
  return path
    .split(delimiter)
    .filter((folder) => isAbsolute(folder) && !folder.includes("/node_modules/"))
    .map((folder) => join(folder, name))
    .find(isProgram);
}

export function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

function unavailable(reason: string): SandboxProbe {
  return { available: false, reason };
}
