import { shareable } from "../../../protocol/config/environment.ts";
import type { Config } from "../../../protocol/config/load.ts";
import type { McpServer } from "../../../protocol/config/mcp-server.ts";
import type { Paths } from "../../../protocol/config/paths.ts";
import type { ServerCheck } from "../../../protocol/methods/session.ts";
import { Exclusions } from "../../../protocol/policy/exclusions.ts";
import { permitsServer } from "../../../protocol/policy/judge.ts";
import { neighboursOf } from "../../../protocol/policy/scopes/neighbours.ts";
import { type Log, logBug } from "../../../system/log.ts";
import { expandPath, resolveLinks } from "../../../system/paths.ts";
import type { Environment } from "../../../system/programs.ts";
import type { AttachedSession, Catalogue } from "../../conversation/feature.ts";
import type { Client, Session } from "../../conversation/session.ts";
import type { Bounds, Tool, ToolContext } from "../../conversation/tool.ts";
import { estimateBytes } from "../../conversation/usage.ts";
import { forbiddenPaths } from "../../policy/forbidden.ts";
import { sandboxEnvironment } from "../../sandbox/environment.ts";
import { readFolderInstructions, readInstructions } from "../../tools/files/index.ts";
import type { McpServers } from "../../tools/mcp/index.ts";
import type { Admission } from "../admission.ts";
import type { OutboundFilter } from "../model/filter.ts";
import type { Admitted, TurnRequest, Work } from "../work.ts";
import { infoOf } from "./catalogue.ts";
import { fitServerTools } from "./server-tools.ts";

/** This is the share of the model's context that one step's results may fill. */
const RESULTS_SHARE = 0.4;
const SILENT_WAIT_MS = 5000;

export interface Instructions {
  readonly project: string | undefined;
  readonly folders: readonly { readonly folder: string; readonly text: string }[];
}

export interface SessionToolsDependencies {
  readonly config: Config;
  readonly paths: Paths;

  readonly admission: Admission;
  readonly filter: OutboundFilter;
  /** This keys the digests of commands in the trail. */
  readonly commandKey: Buffer;
  readonly log: Log;
  /** This is the daemon's environment. What is shared by default stands in for a client that shares none of its own. */
  readonly env: Environment;
  readonly builtin: readonly Tool[];
  readonly connect: (servers: readonly McpServer[], cwd: string, env: Environment) => McpServers;
  readonly release: (session: Session) => Promise<void>;
}

/**
 * This holds one client's tools in one session: the catalogue, its MCP servers, and what the user has always allowed.
 */
export class SessionTools {
  readonly grants = new Set<string>();
  /** The provider has rejected the schemas of these MCP tools, so they are no longer offered. */
  readonly rejected = new Set<string>();
  callsInStep = 1;
  /** This is set once the session is being closed, which ends its turn without the user having said no. */
  leaving = false;
  readonly client: Client;
  readonly #deps: SessionToolsDependencies;
  readonly attached: AttachedSession;
  readonly #session: Session;
  readonly #servers: readonly McpServer[];
  /** This stays one object, since the sandbox keys its walk of the project on it. */
  readonly #noExclusions = new Exclusions([]);
  readonly #closing = new AbortController();
  readonly #warned = new Set<string>();
  #mcp: McpServers | undefined;
  /** This is set at the first use of a tool, so that a session for completions alone costs nothing here. */
  #forbidden: readonly string[] | undefined;

  constructor(deps: SessionToolsDependencies, attached: AttachedSession, servers: readonly McpServer[]) {
    const { session, client } = attached;
    this.attached = attached;
    const configured = deps.config.mcpServers;
    this.#deps = deps;
    this.#session = session;
    this.client = client;
    this.#servers = [...configured, ...servers.filter(({ name }) => !configured.some((each) => each.name === name))];
  }

  /**
   * Returns the tools that exist now. It starts the servers that the policy permits, and says once what became of the
   * others.
   */
  async catalogue(work: Admitted<TurnRequest>, signal: AbortSignal, more: readonly Tool[] = []): Promise<Catalogue> {
    const { connect, admission, paths, log } = this.#deps;
    const { policy } = work;
    const builtin = [...this.#deps.builtin, ...more].map(infoOf);
    if (this.#servers.length === 0) return { policy, tools: builtin, failed: false };

    const permitted = (server: McpServer): boolean => permitsServer(policy, server);
    const servers: ServerCheck[] = [];
    for (const { name } of this.#servers.filter((server) => !permitted(server))) {
      await admission.sealOnce(work, `mcp ${name}`, {
        kind: "mcp_server",
        name,
        decision: "deny",
        rule: "mcp_servers",
      });
      const detail = "The policy does not list it under [[mcp_servers]].";
      servers.push({ name, state: "denied", tools: 0, detail });
      this.#warnOnce(
        `The MCP server "${name}" was not started, because the policy does not list it under [[mcp_servers]].`,
      );
    }
    signal.throwIfAborted();
    this.#mcp ??= connect(this.#servers, this.#session.root, { ...this.#env([]), HOME: paths.user });
    const waiting = setTimeout(
      () => this.client.notice(this.#session.id, { severity: "info", text: "Waiting for an MCP server." }),
      SILENT_WAIT_MS,
    );
    try {
      const { available, problems } = await this.#mcp.tools(permitted, signal);
      for (const { server, reason } of problems) {
        servers.push({ name: server, state: "unavailable", tools: 0, detail: reason });
        this.#warnOnce(`The MCP server "${server}" is not available. ${reason}`);
      }
      const setting = { provider: work.provider, policy, ownTools: builtin.length, rejected: this.rejected };
      const { tools, instructions, checks } = fitServerTools(available, setting);
      for (const { name, detail } of checks) if (detail) this.#warnOnce(`The MCP server "${name}" works. ${detail}`);
      servers.push(...checks);
      return { policy, tools: [...builtin, ...tools.map(infoOf)], failed: false, instructions, servers };
    } catch (error) {
      signal.throwIfAborted();
      logBug(log, error, "listing MCP tools");
      return { policy, tools: builtin, failed: true };
    } finally {
      clearTimeout(waiting);
    }
  }

  /** Returns the project's instructions, and those of the folders that hold `paths`. */
  async instructions(
    work: Admitted<TurnRequest>,
    paths: readonly string[],
    signal: AbortSignal,
  ): Promise<Instructions> {
    const context = this.context(work, signal);
    return { project: await readInstructions(context), folders: await readFolderInstructions(context, paths) };
  }

  /** Waits until the text of every excluded file is known, also of one that a call has just made. */
  awaitIndex(work: Work<"turn">, signal: AbortSignal): Promise<void> {
    return this.#deps.filter.copies.ready({ session: this.#session, policy: work.policy }, signal);
  }

  /** Returns the limits by which a result is redacted and cut. */
  limits({ provider, policy }: Work<"turn">): Pick<Bounds, "redactor" | "resultBytes"> {
    const { config, filter } = this.#deps;
    const { turns } = config;
    // One step's results must leave room in the context for the conversation that asked for them.
    const room =
      provider.type === "builtin"
        ? turns.resultBytes
        : Math.max(1000, estimateBytes(RESULTS_SHARE * provider.contextTokens) / this.callsInStep);
    return {
      redactor: filter.redactorFor({ session: this.#session, policy }),
      resultBytes: Math.floor(Math.min(turns.resultBytes, room)),
    };
  }

  context(work: Admitted<TurnRequest>, signal: AbortSignal): ToolContext {
    const { config, paths } = this.#deps;
    const { parsed: policy, exclusions } = work.policy;
    const home = resolveLinks(paths.user);
    this.#forbidden ??= forbiddenPaths(paths, config, this.#session.root);
    return {
      session: this.#session,
      env: this.#env(policy.sandbox.env),
      editor: this.client.editor,
      signal,
      bounds: {
        home,
        exclusions: policy.content.mode === "enforce" ? exclusions : this.#noExclusions,
        forbidden: this.#forbidden,
        neighbours: neighboursOf(work),
        sandbox: { ...policy.sandbox, writable: policy.sandbox.writable.map((path) => expandPath(path, home, home)) },
        ...this.limits(work),
        commandMs: config.turns.commandMs,
        editorMs: config.turns.approvalMs,
      },
    };
  }

  get commandKey(): Buffer {
    return this.#deps.commandKey;
  }

  /** This signal aborts when the session's tools are closed. */
  get closed(): AbortSignal {
    return this.#closing.signal;
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await Promise.all([this.#mcp?.close(), this.#forbidden && this.#deps.release(this.#session)]);
  }

  #env(more: readonly string[]): Environment {
    const { env: daemon, config } = this.#deps;
    return sandboxEnvironment({ client: this.client.env ?? shareable(daemon), daemon, config }, more);
  }

  #warnOnce(text: string): void {
    if (!this.#warned.has(text)) this.client.notice(this.#session.id, { severity: "warning", text });
    this.#warned.add(text);
  }
}
