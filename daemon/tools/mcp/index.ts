import type { McpServer } from "../../../protocol/mcp-server.ts";
import { abortable } from "../../conversation/abort.ts";
import type { Tool } from "../../conversation/tool.ts";
import { serverPrefix } from "./names.ts";
import { type Offer, Slot, type SlotDependencies } from "./slot.ts";

export interface McpDependencies extends SlotDependencies {
  readonly servers: readonly McpServer[];
}

export interface McpTools {
  readonly tools: Tool[];
  /** A reason is a sentence in Garrison's words, never the server's. It is repeated for as long as it holds. */
  readonly problems: { server: string; reason: string }[];
}

const NAME_TAKEN: Offer = { tools: [], problem: "An earlier MCP server has the same name. Rename one of them." };

/** One session's MCP servers. */
export class McpServers {
  readonly #slots: readonly Slot[];
  #closed = false;

  constructor(deps: McpDependencies) {
    this.#slots = deps.servers.map((server) => new Slot(server, deps));
  }

  /** Starts and stops servers as `permitted` says. An abort ends only the wait: what is starting goes on. */
  async tools(permitted: (server: McpServer) => boolean, signal: AbortSignal): Promise<McpTools> {
    signal.throwIfAborted();
    const prefixes = new Set<string>();
    const asked = this.#slots.map(async (slot) => {
      const { name } = slot.server;
      const prefix = serverPrefix(name);
      const wanted = !this.#closed && permitted(slot.server);
      if (!wanted || prefixes.has(prefix)) {
        void slot.stop();
        return { name, offer: () => (wanted ? NAME_TAKEN : { tools: [] }) };
      }
      prefixes.add(prefix);
      await slot.prepare();
      // Read later, since this server may die while another is starting.
      return { name, offer: () => slot.offer() };
    });
    const ready = await abortable(Promise.all(asked), signal);
    const found: McpTools = { tools: [], problems: [] };
    for (const { name, offer } of ready) {
      const { tools, problem }: Offer = offer();
      found.tools.push(...tools);
      if (problem) found.problems.push({ server: name, reason: problem });
    }
    Object.freeze(found.tools);
    Object.freeze(found.problems);
    return found;
  }

  async close(): Promise<void> {
    this.#closed = true;
    await Promise.all(this.#slots.map((slot) => slot.stop()));
  }
}
