import { keyToText } from "../../protocol/hub/signed.ts";
import type { PolicyIdentity } from "../../protocol/methods/status.ts";
import { looksLikeBundle, openBundle } from "../../protocol/policy/bundle.ts";
import { CompiledPolicy } from "../../protocol/policy/compiled.ts";
import { moment } from "../../system/clock.ts";
import { attempt } from "../../system/errors.ts";
import { UsageError } from "../../system/exit.ts";
import type { TrustedKeys } from "./trusted-keys.ts";

/** This is a file that someone wants in force. */
export interface PolicyCandidate {
  readonly bytes: Buffer;
  readonly fileName: string;
}

export interface AcceptanceTerms {
  readonly trusted: TrustedKeys | undefined;
  /** This is the bundle that this install is bound to. */
  readonly bound: PolicyIdentity | undefined;
  /** This is the bundle that it was last released from, where the candidate must still follow that one. */
  readonly released: PolicyIdentity | undefined;
  /** These sign grants under the policy in force, so they sign no policy, even if [trust] lists them. */
  readonly hubKeys: readonly string[];
  /** This is the time by which to judge the expiry of the policy with this checksum. */
  readonly timeFor: (checksum: string) => number;
}

export type CandidateVerdict =
  | { readonly accepted: CompiledPolicy }
  | { readonly accepted?: undefined; readonly problem: "invalid" | "rejected"; readonly reason: string };

/** Decides whether a candidate may replace the policy in force. It changes nothing. */
export function judgeCandidate(
  { bytes, fileName }: PolicyCandidate,
  { trusted, bound, released, timeFor, hubKeys }: AcceptanceTerms,
): CandidateVerdict {
  if (!trusted && looksLikeBundle(bytes)) {
    return rejected(
      "This is a signed bundle, and the config has no [trust] keys to verify it; add them and run `garrison restart`.",
    );
  }
  if (!trusted && bound) {
    return rejected(
      `This install is bound to the bundle "${bound.name}"; put [trust] back, or run \`garrison policy release\`.`,
    );
  }
  try {
    if (!trusted) return { accepted: new CompiledPolicy(bytes, fileName, "installed") };
    const next = new CompiledPolicy(openBundle(bytes, trusted.keys), "the bundle's policy", "bundle");
    const reason =
      signedByHub(bytes, trusted, [...hubKeys, ...(next.parsed.hub?.keys ?? [])]) ??
      lineage(next.identity, trusted.name, bound, released) ??
      expiry(next, timeFor(next.identity.checksum));
    return reason === undefined ? { accepted: next } : rejected(reason);
  } catch (error) {
    if (!(error instanceof UsageError)) throw error;
    return { problem: trusted ? "rejected" : "invalid", reason: error.message };
  }
}

function signedByHub(bytes: Buffer, { keys }: TrustedKeys, hubKeys: readonly string[]): string | undefined {
  const roots = keys.filter((key) => !hubKeys.includes(keyToText(key)));
  if (roots.length === keys.length || attempt(() => openBundle(bytes, roots))) return undefined;
  return "The bundle's key is a hub's key, and no key may sign both policies and grants; sign it with a root key that no [hub] lists.";
}

function lineage(
  next: PolicyIdentity,
  trustedName: string | undefined,
  bound: PolicyIdentity | undefined,
  released: PolicyIdentity | undefined,
): string | undefined {
  if (trustedName !== undefined) {
    if (next.name !== trustedName)
      return `The bundle's name is "${next.name}", and [trust] takes only "${trustedName}".`;
    const earlier = [bound, released].find((each) => each?.name === trustedName);
    return earlier && succession(earlier, next);
  }
  if (bound) return succession(bound, next);
  if (released && released.name !== next.name) {
    return `The bundle's name is "${next.name}", and this install last held "${released.name}". While policy_url is set, another name must come from there; run \`garrison policy refresh\`.`;
  }
  return released && succession(released, next);
}

function succession(bound: PolicyIdentity, { name, version, checksum }: PolicyIdentity): string | undefined {
  if (name !== bound.name) {
    return `The bundle's name is "${name}", and this install is bound to "${bound.name}"; to change, run \`garrison policy release\`.`;
  }
  if (version < bound.version) {
    return `The bundle's version ${version} is lower than version ${bound.version}, which this install has held; to roll back, sign the older text under a higher version.`;
  }
  if (version === bound.version && checksum !== bound.checksum) {
    return `The bundle has other content under the same version ${version}; raise its version and sign it again.`;
  }
  return undefined;
}

function expiry({ parsed: policy }: CompiledPolicy, now: number): string | undefined {
  if (policy.expires === undefined || now < policy.expires) return undefined;
  return `The bundle expired at ${moment(policy.expires)}; get a newer one from the policy's author.`;
}

function rejected(reason: string): CandidateVerdict {
  return { problem: "rejected", reason };
}
