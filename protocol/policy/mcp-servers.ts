import type { McpServer } from "../mcp-server.ts";
import { canonicalUrl } from "./endpoints.ts";
import { argvMatches } from "./rules.ts";
import type { Policy } from "./schema.ts";

/**
 * Under a bundle only listed servers start.
 * A plain policy that lists any is held to its list too, so no key is ignored.
 */
export function permitsServer({ mcp_servers: listed }: Policy, governed: boolean, server: McpServer): boolean {
  if (!governed && listed.length === 0) return true;
  return listed.some(({ name, command, url }) => {
    if (name !== server.name) return false;
    if (server.url !== undefined) return url !== undefined && canonicalUrl(url) === canonicalUrl(server.url);
    return command !== undefined && argvMatches(command, [server.command, ...server.args]);
  });
}
