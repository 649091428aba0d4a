import { hash } from "node:crypto";
import { stringify } from "smol-toml";
import type { Provider } from "../config/provider.ts";
import type { PolicyIdentity } from "../methods/status.ts";
import { scanWith } from "../secrets/custom.ts";
import type { SecretSpan } from "../secrets/scan.ts";
import { approveProvider, type EndpointVerdict } from "./endpoints.ts";
import { Exclusions } from "./exclusions.ts";
import { parsePolicy, policyChecksum } from "./parse.ts";
import { Rules } from "./rules.ts";
import type { Policy, Seat } from "./schema.ts";
import { ScopeCache } from "./scopes/cache.ts";
import { type Circumstances, describeScope, effectivePolicy, hasScopes, type Scope } from "./scopes/effective.ts";
import { plainInstallId } from "./scopes/schemas.ts";

const NO_SCOPE: Scope = { team: undefined, repositories: [], exceptions: [] };

export type Origin = "builtin" | "installed" | "bundle";

/**
 * This class holds a parsed policy, and works out once what follows from it, so that a completion's time does not grow
 * with it.
 */
export class CompiledPolicy {
  readonly parsed: Policy;
  readonly identity: PolicyIdentity;
  readonly source: Buffer;
  readonly origin: Origin;
  readonly exclusions: Exclusions;
  /** Finds the secrets that this policy knows, whatever it says to do with them. */
  readonly findSecrets: (text: string) => SecretSpan[];
  /** This is the policy as it is written. Only `within` gives one that differs from it. */
  readonly whole: CompiledPolicy;
  readonly scope: Scope;
  readonly #scopes: ScopeCache<CompiledPolicy> | undefined;
  #rules: Rules | undefined;
  #contentDigest: string | undefined;
  readonly #approvals = new WeakMap<Provider, EndpointVerdict>();
  readonly #seats = new Map<string, readonly Seat[]>();

  /** Throws `UsageError` if `source` is not a valid policy. */
  constructor(source: Buffer, fileName: string, origin: Origin, part?: { whole: CompiledPolicy; scope: Scope }) {
    this.parsed = part ? effectivePolicy(part.whole.parsed, part.scope) : parsePolicy(source, fileName);
    const { name, version, content } = this.parsed;
    this.identity = part?.whole.identity ?? { name, version, checksum: policyChecksum(source) };
    this.source = source;
    this.origin = origin;
    this.whole = part?.whole ?? this;
    this.scope = part?.scope ?? NO_SCOPE;
    if (!part && (hasScopes(this.parsed) || this.parsed.hub))
      this.#scopes = new ScopeCache(
        this.parsed,
        (scope) => new CompiledPolicy(source, fileName, origin, { whole: this, scope }),
      );
    const sameExclusions = part?.whole.parsed.content.exclude.length === content.exclude.length;
    this.exclusions = sameExclusions ? part.whole.exclusions : new Exclusions(content.exclude);
    this.findSecrets = part?.whole.findSecrets ?? scanWith(content.patterns);
  }

  /** Two policies with the same digest let the same text leave. */
  get contentDigest(): string {
    this.#contentDigest ??= hash("sha256", JSON.stringify(this.parsed.content), "base64url");
    return this.#contentDigest;
  }

  /** Returns the effective policy. It is the same object for as long as the same tables apply. */
  within(circumstances: Circumstances): CompiledPolicy {
    return this.whole.#scopes?.get(circumstances) ?? this;
  }

  get rules(): Rules {
    this.#rules ??= new Rules(this.parsed, this.scope.exceptions);
    return this.#rules;
  }

  approval(provider: Provider): EndpointVerdict {
    const approval = this.#approvals.get(provider) ?? this.#approve(provider);
    this.#approvals.set(provider, approval);
    return approval;
  }

  seatsOf(installId: string): readonly Seat[] {
    const seats =
      this.#seats.get(installId) ?? this.parsed.seats.filter(({ install }) => plainInstallId(install) === installId);
    this.#seats.set(installId, seats);
    return seats;
  }

  teamOf(installId: string): string | undefined {
    return this.whole.seatsOf(installId).find(({ team }) => team !== undefined)?.team;
  }

  #approve(provider: Provider): EndpointVerdict {
    const narrowed = this.whole !== this && this.whole.approval(provider).approved;
    const scope = narrowed ? describeScope(this.scope) || "for an install with no team" : undefined;
    return approveProvider(this.parsed, provider, this.origin === "bundle", scope);
  }
}

/** Returns the policy that applies until a policy is first installed. */
export function builtinPolicy(providers: readonly Provider[]): CompiledPolicy {
  const endpoints = providers.flatMap((provider) =>
    provider.type === "builtin"
      ? []
      : [{ base_url: provider.baseUrl, ...(provider.model !== "" && { models: [provider.model] }) }],
  );
  const heading = "# No policy was installed, so this one approves the configured providers.\n";
  return new CompiledPolicy(
    Buffer.from(heading + stringify({ name: "builtin", version: 0, endpoints })),
    "builtin",
    "builtin",
  );
}
