import type { McpServer } from "../../../protocol/config/mcp-server.ts";
import { type Log, logBug } from "../../../system/log.ts";
import { upgradeWarning } from "../../../system/upgrade.ts";
import type { Connection, ConnectionDependencies, OfferedTools } from "./connection.ts";

const START_WAIT_MS = 20_000;
const FIRST_BACK_OFF_MS = 30_000;
const LONGEST_BACK_OFF_MS = 5 * 60_000;

export interface ManagedServerDependencies extends ConnectionDependencies {
  readonly log: Log;
  /** A turn waits this long for a server to start, and then goes on without it. */
  readonly startWaitMs?: number;
}

/** This class manages one configured server, across its starts and deaths. */
export class ManagedServer {
  readonly server: McpServer;
  readonly #deps: ManagedServerDependencies;
  #wanted = false;
  #connection: Connection | undefined;
  #preparing: Promise<void> | undefined;
  #closing: Promise<unknown> = Promise.resolve();
  #failure: { reason: string; retryAt: number } | undefined;
  #backOffMs = FIRST_BACK_OFF_MS;

  constructor(server: McpServer, deps: ManagedServerDependencies) {
    this.server = server;
    this.#deps = deps;
  }

  /** `prepare` starts the server, or lists its tools again, if either is due. It never rejects, and a slow start goes on after it has resolved. */
  prepare(): Promise<void> {
    this.#wanted = true;
    this.#preparing ??= new Promise((resolve) => {
      const limit = setTimeout(resolve, this.#deps.startWaitMs ?? START_WAIT_MS);
      void this.#prepare()
        .catch((error: unknown) =>
          this.#lost(
            `Garrison failed to start it (log reference ${logBug(this.#deps.log, error, "mcp")}). ${upgradeWarning() ?? ""}`.trim(),
          ),
        )
        .finally(() => {
          clearTimeout(limit);
          this.#preparing = undefined;
          resolve();
        });
    });
    return this.#preparing;
  }

  offer(): OfferedTools {
    const starting = "It is still starting, and its tools are added once it is ready.";
    return this.#connection?.offer ?? { tools: [], problem: (!this.#connection && this.#failure?.reason) || starting };
  }

  /** `stop` resolves once every process that was ever started for this server is gone. */
  async stop(): Promise<void> {
    this.#wanted = false;
    this.#drop();
    await this.#closing;
  }

  async #prepare(): Promise<void> {
    if (this.#connection) return await this.#connection.refresh();
    if (this.#failure && Date.now() < this.#failure.retryAt) return;
    // The SDK is large, and most daemons never need it.
    const { Connection } = await import("./connection.ts");
    if (!this.#wanted) return;
    const connection = new Connection(this.server, this.#deps, (reason) => this.#lost(reason));
    this.#connection = connection;
    await connection.open();
    if (this.#connection !== connection) return;
    this.#failure = undefined;
    this.#backOffMs = FIRST_BACK_OFF_MS;
    this.#deps.log.info({ server: this.server.name, tools: connection.offer?.tools.length }, "MCP server started");
  }

  #lost(reason: string): void {
    this.#drop();
    this.#failure = { reason, retryAt: Date.now() + this.#backOffMs };
    this.#deps.log.warn({ server: this.server.name, reason, retryMs: this.#backOffMs }, "MCP server lost");
    this.#backOffMs = Math.min(2 * this.#backOffMs, LONGEST_BACK_OFF_MS);
  }

  #drop(): void {
    const connection = this.#connection;
    this.#connection = undefined;
    if (connection) this.#closing = Promise.allSettled([this.#closing, connection.close()]).then(() => undefined);
  }
}
