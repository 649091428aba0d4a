/** Some file systems keep times only to two seconds. */
const SETTLED_MS = 2500;

/**
 * Says whether what was read of a file or folder may be cached by its change time. One that changed a moment ago could
 * change again without that time moving.
 */
export function isSettled(ctimeMs: number): boolean {
  return Date.now() - ctimeMs > SETTLED_MS;
}
