import { homedir } from "node:os";
import { Option } from "@commander-js/extra-typings";
import type { ShowResult } from "../../../protocol/methods/policy.ts";
import { looksLikeBundle, readEnvelope } from "../../../protocol/policy/bundle.ts";
import { CompiledPolicy } from "../../../protocol/policy/compiled.ts";
import { Projects } from "../../../protocol/policy/scopes/project.ts";
import { UsageError } from "../../../system/exit.ts";
import { readBounded } from "../../../system/files/text.ts";
import { canonicalRemote } from "../../../system/git/remote-name.ts";
import { resolveLinks } from "../../../system/paths.ts";
import { repeatable } from "../command.ts";

export const POLICY_FLAG = new Option(
  "--policy <file>",
  "a policy or a bundle, in place of the one in force; needs no daemon",
);
export const TEAM_FLAG = new Option("--team <name>", "for this team, in place of the install's own");
export const REPOSITORY_FLAG = new Option(
  "--repository <remote>",
  "for this remote or repository's id, in place of the current folder's; repeats",
).argParser<string[]>(repeatable);

export interface ScopeOptions {
  readonly team?: string | undefined;
  readonly repository?: readonly string[] | undefined;
}

/** This is a policy as it is written, with the install that holds it, if a daemon was asked. */
export interface FoundPolicy {
  readonly whole: CompiledPolicy;
  readonly install?: ShowResult["install"];
}

export interface EffectivePolicy {
  readonly policy: CompiledPolicy;
  readonly remotes: readonly string[];
}

/** Reads a policy or a bundle, without checking a signature. */
export function policyFrom(fileName: string): CompiledPolicy {
  const bytes = readBounded(fileName);
  return looksLikeBundle(bytes)
    ? new CompiledPolicy(readEnvelope(bytes).payload, fileName, "bundle")
    : new CompiledPolicy(bytes, fileName, "installed");
}

export function policyShown({ inForce, text, install }: ShowResult): FoundPolicy | undefined {
  if (!inForce || text === undefined) return undefined;
  return { whole: new CompiledPolicy(Buffer.from(text), "the policy in force", inForce.origin), install };
}

/** Returns the policy that a session in the current folder would get, or that of the team and remotes that are named. */
export async function effectiveFor(
  { whole, install }: FoundPolicy,
  options: ScopeOptions,
  path?: string,
): Promise<EffectivePolicy> {
  const names = whole.parsed.teams.map(({ name }) => name);
  if (options.team !== undefined && !names.includes(options.team))
    throw new UsageError(
      `The policy has no team "${options.team}". It has ${names.slice(0, 20).join(", ") || "none"}.`,
    );
  const remotes =
    options.repository?.flatMap((given) => remotesNamed(whole, given)) ?? (await remotesHere(whole, path));
  const own = options.team === undefined ? install?.id : undefined;
  const team = own === undefined ? options.team : (install?.team ?? whole.teamOf(own));
  const granted = own === undefined ? undefined : install?.granted;
  const now = install ? Date.parse(install.time) : Date.now();
  return { policy: whole.within({ team, remotes, install: own, now, granted }), remotes };
}

function remotesNamed({ parsed }: CompiledPolicy, given: string): string[] {
  // A pattern matches itself, so it stands for the remotes of its repository.
  const byId = parsed.repositories.find(({ id }) => id === given);
  if (byId)
    return [byId.match]
      .flat()
      .slice(0, 1)
      .map((pattern) => pattern.toLowerCase());
  const remote = canonicalRemote(given) ?? (/^\w/.test(given) ? canonicalRemote(`https://${given}`) : undefined);
  if (remote?.includes("/")) return [remote];
  throw new UsageError(
    "--repository takes a remote, such as git.example.com/payments/api, or an id from [[repositories]].",
  );
}

async function remotesHere({ parsed }: CompiledPolicy, path: string | undefined): Promise<readonly string[]> {
  if (parsed.repositories.length === 0) return [];
  const project = new Projects(resolveLinks(homedir())).at(resolveLinks(process.cwd()));
  await project.search();
  return [...new Set([...project.remotes(), ...(path === undefined ? [] : project.remotesAt(path))])];
}
