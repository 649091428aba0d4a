import type { PolicyIdentity, PolicyStatus } from "../../protocol/rpc/status.ts";

export function namePolicy({ name, version, checksum }: PolicyIdentity): string {
  return `"${name}" version ${version} (${checksum.slice(0, 12)})`;
}

export function describePolicy({ governance, inForce }: PolicyStatus): string {
  if (!inForce) return `${governance.state}, none in force`;
  const builtin = "the built-in policy, which approves the configured providers";
  return `${governance.state}, ${inForce.origin === "builtin" ? builtin : namePolicy(inForce)}`;
}
