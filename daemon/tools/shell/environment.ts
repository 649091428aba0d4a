import { join } from "node:path";
import { SYSTEM_PATH } from "../../../protocol/sandbox-probe.ts";
import type { ToolContext } from "../../conversation/tool.ts";

/** All that a command is given. `temp` is the private folder as the command sees it. */
export function commandEnvironment({ env, bounds }: ToolContext, temp: string): Record<string, string> {
  const shared = Object.entries(env).filter(
    (entry): entry is [string, string] => /^\w+$/.test(entry[0]) && entry[1]?.includes("\0") === false,
  );
  const cache = join(temp, ".cache");
  return {
    PATH: SYSTEM_PATH,
    ...Object.fromEntries(shared),
    HOME: bounds.home,
    TMPDIR: temp,
    XDG_CACHE_HOME: cache,
    npm_config_cache: join(cache, "npm"),
    npm_config_update_notifier: "false",
    YARN_CACHE_FOLDER: join(cache, "yarn"),
    PIP_CACHE_DIR: join(cache, "pip"),
    TERM: "dumb",
    PAGER: "cat",
    GIT_PAGER: "cat",
    GIT_EDITOR: "true",
    GIT_TERMINAL_PROMPT: "0",
  };
}
