import { dirname } from "node:path";
import { errorCode } from "../../system/errors.ts";
import { UsageError } from "../../system/exit.ts";
import { readBounded } from "../../system/files/text.ts";
import { parseToml } from "../../system/files/toml.ts";
import { expandPath } from "../../system/paths.ts";
import { withAbsoluteFiles } from "./key-command.ts";
import type { Paths } from "./paths.ts";
import { type ConfigFile, checkedConfigSchema, turnProviders } from "./schema.ts";

/** In these tables, the system's file replaces the user's whole. */
const SYSTEM_TABLES = ["trust", "shipping", "workspace"] as const;

export interface MergedConfig {
  /** Every path in it is absolute. */
  readonly file: ConfigFile;
  /** These are the user's tables that the system's file replaced. */
  readonly outranked: readonly string[];
  changed(): boolean;
}

/** Reads the system's file and the user's as one. */
export function readConfigFiles(paths: Paths): MergedConfig {
  const [systemBytes, userBytes] = [readIfPresent(paths.systemConfig), readIfPresent(paths.config)];
  const read = (bytes: Buffer, path: string, inherited?: ConfigFile): ConfigFile =>
    withAbsolutePaths(parseToml(bytes, path, checkedConfigSchema(inherited)), dirname(path), paths.user);
  const system = read(systemBytes, paths.systemConfig);
  const user = read(userBytes, paths.config, system);
  const providers = { ...system.providers, ...user.providers };
  return {
    file: {
      default_provider:
        user.default_provider ?? system.default_provider ?? turnProviders(user)[0] ?? turnProviders({ providers })[0],
      providers,
      completion: { ...system.completion, ...user.completion },
      turns: { ...system.turns, ...user.turns },
      gateway: { ...system.gateway, ...user.gateway },
      mcp: { ...system.mcp, ...user.mcp },
      network: { ...system.network, ...user.network },
      log: { ...system.log, ...user.log },
      ...Object.fromEntries(SYSTEM_TABLES.map((table) => [table, system[table] ?? user[table]])),
    },
    outranked: SYSTEM_TABLES.filter((table) => system[table] && user[table]),
    changed: () => differs(paths.systemConfig, systemBytes) || differs(paths.config, userBytes),
  };
}

function withAbsolutePaths(file: ConfigFile, folder: string, home: string): ConfigFile {
  const expand = (path: string): string => expandPath(path, folder, home);
  const { providers, workspace, trust, shipping, network, mcp } = file;
  for (const table of Object.values(providers ?? {})) {
    table.api_key_file &&= expand(table.api_key_file);
    table.headers_file &&= expand(table.headers_file);
    table.api_key_command &&= withAbsoluteFiles(table.api_key_command, expand);
  }
  if (workspace?.roots) workspace.roots = workspace.roots.map(expand);
  if (trust) trust.keys = trust.keys.map(expand);
  for (const table of [trust, shipping, ...Object.values(mcp ?? {})])
    if (table?.headers_file) table.headers_file = expand(table.headers_file);
  for (const table of Object.values(mcp ?? {})) if (table.command?.includes("/")) table.command = expand(table.command);
  if (network?.ca_file) network.ca_file = expand(network.ca_file);
  return file;
}

// Only a missing file counts as empty. One that cannot be read may hold rules, so it stops the daemon.
function readIfPresent(path: string): Buffer {
  try {
    return readBounded(path);
  } catch (error) {
    if (error instanceof UsageError && errorCode(error.cause) === "ENOENT") return Buffer.alloc(0);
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
