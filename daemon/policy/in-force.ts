import { stringify } from "smol-toml";
import { Unusable } from "../../protocol/exit.ts";
import { type Policy, parsePolicy, policyChecksum } from "../../protocol/policy/schema.ts";
import type { Provider } from "../../protocol/provider.ts";
import type { PolicyIdentity } from "../../protocol/rpc/status.ts";
import type { PolicyRow } from "../store/policies.ts";

export interface InForce {
  readonly policy: Policy;
  readonly checksum: string;
  readonly source: Buffer;
  readonly origin: "builtin" | "installed";
}

/** What governs work now: a policy, or the reason that all work is refused. */
export type Standing =
  | { readonly inForce: InForce; readonly reason?: undefined }
  | { readonly inForce?: undefined; readonly reason: string };

export const UNGOVERNED: Standing = {
  reason:
    "This install is ungoverned: garrison.toml has [trust], and this version cannot verify signed bundles; " +
    "remove [trust] and run `garrison restart`.",
};

export function readPolicy(source: Buffer, fileName: string, origin: InForce["origin"]): InForce {
  return { policy: parsePolicy(source, fileName), checksum: policyChecksum(source), source, origin };
}

export function identify({ policy, checksum }: InForce): PolicyIdentity {
  return { name: policy.name, version: policy.version, checksum };
}

/** Applies until a policy is first installed. */
export function builtinPolicy(providers: readonly Provider[]): InForce {
  const endpoints = providers.flatMap((provider) =>
    provider.type === "builtin" ? [] : [{ base_url: provider.baseUrl, models: [provider.model] }],
  );
  const heading = "# No policy was installed, so this one approves the configured providers.\n";
  return readPolicy(Buffer.from(heading + stringify({ name: "builtin", version: 0, endpoints })), "builtin", "builtin");
}

export function storedStanding(row: PolicyRow): Standing {
  if (policyChecksum(row.source) !== row.checksum) return unreadable("it does not match its checksum");
  try {
    return { inForce: readPolicy(row.source, "the stored policy", "installed") };
  } catch (error) {
    if (error instanceof Unusable) return unreadable("it is not a policy that this version understands");
    throw error;
  }
}

export function unreadable(cause: string): Standing {
  return { reason: `The stored policy cannot be read (${cause}); run \`garrison policy install FILE\` to replace it.` };
}
