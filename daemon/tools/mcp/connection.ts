import { isDeepStrictEqual } from "node:util";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import { McpError, ToolListChangedNotificationSchema } from "@modelcontextprotocol/sdk/types.js";
import type { McpServer } from "../../../protocol/config/mcp-server.ts";
import { abortable } from "../../../system/abort.ts";
import { UsageError } from "../../../system/exit.ts";
import { VERSION } from "../../../system/version.ts";
import type { ToolArguments } from "../../conversation/tool.ts";
import { type Action, type Tool, type ToolContext, ToolFailure, type ToolResult } from "../../conversation/tool.ts";
import { argumentCheck } from "./arguments.ts";
import { httpStatus, sdkCause, versionProblem } from "./cause.ts";
import { type ListedTool, listTools, toolPage } from "./listing.ts";
import { TransportMonitor } from "./monitor.ts";
import { callResult, toolResult } from "./result.ts";
import { type TransportDependencies, transportTo } from "./transport.ts";

/** A first start may have to download the server, as npx, uvx and docker do. */
const START_MS = 300_000;
const LIST_MS = 10_000;
const MAX_INSTRUCTION_CHARACTERS = 4096;
/**
 * A timer takes no longer delay than this. A call's real limit is ours, because a server can fake the SDK's time-out
 * error.
 */
const NO_LIMIT_MS = 2 ** 31 - 1;
const UNKNOWN = "The call may or may not have taken effect.";

export interface ConnectionDependencies extends TransportDependencies {
  readonly callMs: number;
}

export interface OfferedTools {
  readonly tools: readonly Tool[];
  /** This says why the server is not available. It is in Garrison's words, never the server's. */
  readonly problem?: string | undefined;
  /** This says which tools of a working server are not offered. */
  readonly leftOut?: string | undefined;
  /** This is what the server tells a model about its use. */
  readonly instructions?: string | undefined;
}

/** A connection is one run of a server, and has no `offer` until that has started. `onLost` is called at most once, never after `close`, and must call `close`. */
export class Connection {
  offer: OfferedTools | undefined;
  readonly #server: McpServer;
  readonly #deps: ConnectionDependencies;
  readonly #onLost: (reason: string) => void;
  #client = this.#newClient();
  #transport: Transport | undefined;
  #listed: readonly ListedTool[] = [];
  #stale = false;
  /** Once the connection is over, this says why. */
  #ended: string | undefined;

  constructor(server: McpServer, deps: ConnectionDependencies, onLost: (reason: string) => void) {
    this.#server = server;
    this.#deps = deps;
    this.#onLost = onLost;
  }

  open(): Promise<void> {
    return this.#essential("start", START_MS, () => this.#connect());
  }

  async refresh(): Promise<void> {
    if (this.#stale) await this.#essential("list its tools", LIST_MS, () => this.#inSession(() => this.#list()));
  }

  async close(): Promise<void> {
    this.#ended ??= "It was stopped.";
    await this.#transport?.close();
  }

  #newClient(): Client {
    const client = new Client({ name: "garrison", version: VERSION });
    client.setNotificationHandler(ToolListChangedNotificationSchema, () => {
      this.#stale = true;
    });
    return client;
  }

  async #connect(): Promise<void> {
    const client = this.#client;
    // The transport of an expired session may still fail, which says nothing about the new one.
    const monitor = new TransportMonitor((reason) => client === this.#client && this.#lose(reason));
    this.#transport = transportTo(this.#server, this.#deps, monitor);
    await client.connect(this.#transport, { timeout: NO_LIMIT_MS }).catch((error: unknown) => {
      const problem = versionProblem(error);
      throw problem ? new UsageError(problem) : error;
    });
    if (client.getServerCapabilities()?.tools) await this.#list();
    else this.offer = { tools: [] };
  }

  /** A 404 for a session says that it has expired and that nothing ran, so the request is sent again in a new one. */
  async #inSession<Answer>(request: () => Promise<Answer>, signal?: AbortSignal): Promise<Answer> {
    try {
      return await request();
    } catch (error) {
      if (httpStatus(error) !== 404 || this.#transport?.sessionId === undefined || this.#ended) throw error;
      void this.#transport.close();
      this.#client = this.#newClient();
      const renewed = this.#essential("open a new session", LIST_MS, () => this.#connect());
      await (signal ? abortable(renewed, signal) : renewed);
      return await request();
    }
  }

  #lose(reason: string): void {
    if (this.#ended !== undefined) return;
    this.#ended = reason;
    this.#onLost(reason);
  }

  /**
   * `#essential` does work without which the server is of no use. Losing the server closes the transport, which ends
   * the work.
   */
  async #essential(what: string, limitMs: number, work: () => Promise<void>): Promise<void> {
    const limit = setTimeout(() => this.#lose(`It did not ${what} within ${limitMs / 1000} s.`), limitMs);
    try {
      await work();
    } catch (error) {
      this.#lose(error instanceof UsageError ? error.message : `It failed to ${what}: ${sdkCause(error)}.`);
    } finally {
      clearTimeout(limit);
    }
  }

  async #list(): Promise<void> {
    this.#stale = false;
    const { tools, leftOut } = await listTools(this.#server.name, (cursor) =>
      this.#client.request({ method: "tools/list", params: { cursor } }, toolPage, { timeout: NO_LIMIT_MS }),
    );
    this.#listed = tools;
    const instructions = this.#client.getInstructions()?.trim().slice(0, MAX_INSTRUCTION_CHARACTERS).toWellFormed();
    this.offer = { tools: tools.map((listed) => this.#tool(listed)), leftOut, instructions };
  }

  #tool(listed: ListedTool): Tool {
    const { name, description, parameters } = listed;
    const check = argumentCheck({ ...listed, parameters: listed.schema });
    const prepare = (args: ToolArguments): Action => {
      this.#require(listed);
      check(args);
      return {
        title: `${listed.ownName.slice(0, 100)} (${this.#server.name})`,
        run: (context) => this.#call(listed, args, context),
      };
    };
    return Object.freeze({ name, description, parameters, kind: "other", server: this.#server, prepare });
  }

  #require(listed: ListedTool): void {
    if (this.#ended !== undefined)
      throw new ToolFailure(`The server of ${listed.name} is gone. ${this.#ended}`).showing(
        `The server is gone. ${this.#ended}`,
      );
    if (!this.#listed.some((each) => isDeepStrictEqual(each, listed))) {
      throw new ToolFailure(
        `The server has changed or withdrawn ${listed.name}, so it was not called. Look at your tools again.`,
      ).showing("The server has changed or withdrawn this tool, so it was not called.");
    }
  }

  async #call(listed: ListedTool, args: ToolArguments, { signal, bounds }: ToolContext): Promise<ToolResult> {
    signal.throwIfAborted();
    // The SDK never removes its listener, and sends the server an abort's reason.
    const own = new AbortController();
    const cancel = (): void => own.abort("cancelled");
    const limit = setTimeout(cancel, Math.min(this.#deps.callMs, NO_LIMIT_MS));
    signal.addEventListener("abort", cancel);
    try {
      const request = { method: "tools/call", params: { name: listed.ownName, arguments: args } };
      const answer = await this.#inSession(() => {
        // A new session may have other tools than those that the call was judged by.
        this.#require(listed);
        return this.#client.request(request, callResult, { signal: own.signal, timeout: NO_LIMIT_MS });
      }, own.signal);
      return toolResult(answer, bounds.resultBytes);
    } catch (error) {
      signal.throwIfAborted();
      if (error instanceof ToolFailure) throw error;
      if (this.#ended !== undefined)
        throw new ToolFailure(`The server of ${listed.name} is gone. ${this.#ended} ${UNKNOWN}`).showing(
          `The server is gone. ${this.#ended} ${UNKNOWN}`,
        );
      if (own.signal.aborted) throw unknownOutcome(listed, `gave no answer within ${this.#deps.callMs / 1000} s`);
      if (!(error instanceof McpError)) throw unknownOutcome(listed, `failed: ${sdkCause(error)}`);
      // The server's own words go as a result, which is redacted before it is cut.
      return toolResult({ content: [{ text: error.message }], isError: true }, bounds.resultBytes);
    } finally {
      clearTimeout(limit);
      signal.removeEventListener("abort", cancel);
    }
  }
}

function unknownOutcome({ name }: ListedTool, what: string): ToolFailure {
  return new ToolFailure(`${name} ${what}. ${UNKNOWN}`).showing(`The tool ${what}. ${UNKNOWN}`);
}
