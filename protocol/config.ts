import { dirname } from "node:path";
import { configSchema, LOG_LEVELS, type ProviderTable } from "./config-schema.ts";
import { Unusable } from "./exit.ts";
import { readBounded } from "./files/text.ts";
import { parseToml } from "./files/toml.ts";
import type { Environment, Places } from "./home.ts";
import { expandPath } from "./paths.ts";
import { BUILTIN, type Provider, TYPE_DEFAULTS } from "./provider.ts";
import { errorCode } from "./system-error.ts";

export interface Config {
  readonly path: string;
  /** Every provider that is configured or in use. */
  readonly providers: readonly Provider[];
  readonly turnProvider: Provider;
  readonly completion: { readonly provider: Provider; readonly maxInFlight: number; readonly deadlineMs: number };
  readonly roots: readonly string[];
  readonly trust: { readonly keys: readonly string[] } | undefined;
  readonly caFile: string | undefined;
  readonly logLevel: (typeof LOG_LEVELS)[number];
  /** Whether the file now differs from what was loaded. */
  changed(): boolean;
}

export function loadConfig(places: Places, env: Environment): Config {
  const bytes = readIfPresent(places.config);
  const file = parseToml(bytes, places.config, configSchema);
  const expand = (path: string): string => expandPath(path, dirname(places.config), places.user);

  const configured = Object.entries(file.providers ?? {}).map(([name, table]) => toProvider(name, table, expand));
  const named = (name: string | undefined): Provider => configured.find((each) => each.name === name) ?? BUILTIN;
  const turnProvider = named(file.default_provider ?? configured[0]?.name);
  const completionProvider = named(file.completion?.provider ?? turnProvider.name);

  return {
    path: places.config,
    providers: [...new Set([...configured, turnProvider, completionProvider])],
    turnProvider,
    completion: {
      provider: completionProvider,
      maxInFlight: file.completion?.max_in_flight ?? 8,
      deadlineMs: file.completion?.deadline_ms ?? 2000,
    },
    roots: (file.workspace?.roots ?? ["~"]).map(expand),
    trust: file.trust && { keys: file.trust.keys.map(expand) },
    caFile: file.network?.ca_file && expand(file.network.ca_file),
    logLevel: LOG_LEVELS.find((level) => level === env.GARRISON_LOG) ?? file.log?.level ?? "info",
    changed: (): boolean => differs(places.config, bytes),
  };
}

function toProvider(name: string, table: ProviderTable, expand: (path: string) => string): Provider {
  if (table.type === "builtin") return { name, type: "builtin" };
  const defaults = TYPE_DEFAULTS[table.type];
  const baseUrl = table.base_url ?? defaults.baseUrl ?? "";
  // The vendor's usual variable is read only for the vendor's own server, so that its key never goes elsewhere unasked.
  const atVendor = defaults.baseUrl !== undefined && new URL(baseUrl).origin === new URL(defaults.baseUrl).origin;
  return {
    name,
    type: table.type,
    baseUrl,
    model: table.model ?? "",
    apiKeyEnv: table.api_key_env ?? (atVendor && !table.api_key_file ? defaults.apiKeyEnv : undefined),
    apiKeyFile: table.api_key_file && expand(table.api_key_file),
    fim: table.fim ?? defaults.fim,
    contextTokens: table.context_tokens ?? defaults.contextTokens,
    maxOutputTokens: table.max_output_tokens ?? 4096,
  };
}

function readIfPresent(path: string): Buffer {
  try {
    return readBounded(path);
  } catch (error) {
    if (error instanceof Unusable && errorCode(error.cause) === "ENOENT") return Buffer.alloc(0);
    throw error;
  }
}

function differs(path: string, loaded: Buffer): boolean {
  try {
    return !readIfPresent(path).equals(loaded);
  } catch {
    return true;
  }
}
