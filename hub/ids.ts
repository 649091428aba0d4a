import { randomBytes } from "node:crypto";

/** Returns a random id, which says nothing of what it names. */
export function newId(): string {
  return randomBytes(12).toString("hex");
}
