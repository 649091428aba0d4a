import type { Provider } from "../../protocol/config/provider.ts";
import type { PolicyStatus } from "../../protocol/methods/status.ts";
import { openBundle } from "../../protocol/policy/bundle.ts";
import { builtinPolicy, CompiledPolicy } from "../../protocol/policy/compiled.ts";
import { policyChecksum } from "../../protocol/policy/parse.ts";
import { UsageError } from "../../system/exit.ts";
import type { PolicyRow } from "../store/policies.ts";
import type { TrustedKeys } from "./trusted-keys.ts";

/** This is what governs work now: a policy, or the reason that all work is refused. */
export type PolicyState = { readonly state: PolicyStatus["governance"]["state"] } & (
  | { readonly inForce: CompiledPolicy; readonly reason?: undefined }
  | { readonly inForce?: undefined; readonly reason: string }
);

const GET_A_BUNDLE =
  "run `garrison policy refresh` or `garrison policy install BUNDLE`, or with a hub `garrison enrol URL`";

/** Works out the policy's state from what is stored. A bundle is verified afresh, against the keys as they are now. */
export function stateOf(
  row: PolicyRow | undefined,
  trusted: TrustedKeys | undefined,
  providers: readonly Provider[],
  released: boolean,
): PolicyState {
  if (row?.envelope) {
    if (trusted) return bundleState(row.envelope, trusted);
    return ungoverned(
      `it is bound to the bundle "${row.name}", and [trust] was removed; put it back, or run \`garrison policy release\``,
    );
  }
  if (trusted && released)
    return ungoverned(
      "the config has [trust], and its bundle was released; ask whoever manages Garrison for your team",
    );
  if (trusted) return ungoverned(`the config has [trust], and no signed bundle is installed; ${GET_A_BUNDLE}`);
  if (!row) return { state: "standalone", inForce: builtinPolicy(providers) };
  if (policyChecksum(row.source) !== row.checksum) return unreadable("standalone", "it does not match its checksum");
  try {
    return { state: "standalone", inForce: new CompiledPolicy(row.source, "policy", "installed") };
  } catch (error) {
    if (!(error instanceof UsageError)) throw error;
    return unreadable("standalone", "it is not a policy that this version understands");
  }
}

export function unreadable(state: PolicyState["state"], cause: string): PolicyState {
  return {
    state,
    reason: `The stored policy cannot be read (${cause}); run \`garrison policy install FILE\` to replace it.`,
  };
}

function bundleState(envelope: Buffer, { keys, name }: TrustedKeys): PolicyState {
  try {
    const inForce = new CompiledPolicy(openBundle(envelope, keys), "the bundle", "bundle");
    if (name === undefined || name === inForce.identity.name) return { state: "governed", inForce };
    return ungoverned(`its stored bundle is "${inForce.identity.name}", and [trust] names "${name}"; ${GET_A_BUNDLE}`);
  } catch (error) {
    if (!(error instanceof UsageError)) throw error;
    return ungoverned(`its stored bundle no longer verifies (${error.message.replace(/\.$/, "")}); ${GET_A_BUNDLE}`);
  }
}

function ungoverned(why: string): PolicyState {
  return { state: "ungoverned", reason: `This install is ungoverned: ${why}.` };
}
