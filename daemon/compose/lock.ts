import type { Paths } from "../../protocol/config/paths.ts";
import { ALREADY_RUNNING } from "../../system/exit.ts";
import { type InstanceLock, takeInstanceLock } from "../../system/sqlite/lock.ts";

/** Keeps every other daemon off these files. It throws `UsageError` if one is running. */
export function takeDaemonLock({ lock }: Paths): InstanceLock {
  return takeInstanceLock(
    lock,
    `${ALREADY_RUNNING}. Use \`garrison status\`, \`garrison stop\` or \`garrison restart\`.`,
  );
}
