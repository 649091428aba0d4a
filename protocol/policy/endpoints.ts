import { firstFew } from "../../system/text.ts";
import type { Provider } from "../config/provider.ts";
import type { Endpoint, Policy } from "./schema.ts";
import { matchesWildcard } from "./wildcard.ts";

const MAX_NAMED = 6;

/** `endpoint` is absent for `builtin`, which sends nothing and needs no entry. */
export type EndpointVerdict =
  { readonly approved: true; readonly endpoint?: Endpoint } | { readonly approved: false; readonly reason: string };

/** `scope` says for whom or where the list of endpoints was narrowed, if only that can rule the provider out. */
export function approveProvider(
  policy: Policy,
  provider: Provider,
  signed: boolean = false,
  scope?: string,
): EndpointVerdict {
  if (provider.type === "builtin") return { approved: true };
  const wanted = canonicalUrl(provider.baseUrl);
  const listed = policy.endpoints.filter((each) => canonicalUrl(each.base_url) === wanted);
  const endpoint = listed.find(({ models }) => models?.some((model) => matchesWildcard(model, provider.model)) ?? true);
  if (endpoint) return { approved: true, endpoint };

  const where = displayUrl(provider.baseUrl);
  const what = listed.length > 0 ? `the model "${provider.model}" at ${where}` : `the endpoint ${where}`;
  const edit = signed || scope ? "" : " Or list it under [[endpoints]] and run `garrison policy install FILE`.";
  return {
    approved: false,
    reason: `The policy "${policy.name}" does not approve ${what}, which the provider "${provider.name}" uses${scope ? `, ${scope}` : ""}. ${alternatives(policy, listed, scope !== undefined)}${edit}`,
  };
}

/** Says what the user can choose instead: the models at their endpoint if it is listed, or else the endpoints. */
function alternatives({ endpoints }: Policy, listed: readonly Endpoint[], narrowed: boolean): string {
  const models = listed.flatMap(({ models = [] }) => models);
  const others = endpoints
    .filter(({ models }) => models?.length !== 0)
    .map(({ base_url, models }) => `${displayUrl(base_url)} (${models ? firstFew(models, MAX_NAMED) : "any model"})`);
  if (others.length === 0) return "It approves no endpoint; ask its author.";
  const [choices, keys] =
    models.length > 0
      ? [`${firstFew(models, MAX_NAMED)} there`, "model"]
      : [firstFew(others, MAX_NAMED), "base_url and model"];
  // A narrowed list does not hold everywhere, so the default provider need not change.
  const fix = narrowed ? "add a provider for that to" : `set ${keys} in`;
  return `It approves ${choices}; ${fix} garrison.toml and run \`garrison restart\`.`;
}

/** Rewords a refusal for another tool, which chooses its model by itself. */
export function adviseTool(reason: string): string {
  return reason.replace("set model in garrison.toml and run `garrison restart`", "choose one of those in the tool");
}

/**
 * Returns one string for all spellings of an endpoint, which may differ in the host's letter case, a default port, `..`
 * or a last slash.
 */
export function canonicalUrl(text: string): string {
  return displayUrl(text) + new URL(text).search;
}

/** Returns the URL without its query, which may hold a key. */
export function displayUrl(text: string): string {
  const url = new URL(text);
  return url.origin + url.pathname.replace(/\/$/, "");
}

/** `input` includes both cache figures. */
interface Tokens {
  readonly input: number;
  readonly output: number;
  readonly cacheRead?: number | undefined;
  readonly cacheWrite?: number | undefined;
}

export function priceInDollars(
  endpoint: Endpoint | undefined,
  { input, output, cacheRead = 0, cacheWrite = 0 }: Tokens,
): number {
  const price = endpoint?.usd_per_million;
  if (!price) return 0;
  const cached = cacheRead * (price.cache_read ?? price.input) + cacheWrite * (price.cache_write ?? price.input);
  return ((input - cacheRead - cacheWrite) * price.input + cached + output * price.output) / 1e6;
}

/** Returns the most that a call may cost, since only its answer tells what the cache did with the input. */
export function highestPrice(endpoint: Endpoint | undefined, { input, output }: Tokens): number {
  const splits = [{}, { cacheRead: input }, { cacheWrite: input }];
  return Math.max(...splits.map((split) => priceInDollars(endpoint, { input, output, ...split })));
}
