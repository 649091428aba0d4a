import type { Duplex } from "node:stream";
import { environmentFor } from "../../protocol/config/environment.ts";
import { findPaths } from "../../protocol/config/paths.ts";
import type { CompleteResult } from "../../protocol/methods/completion.ts";
import type { Methods } from "../../protocol/methods/index.ts";
import type {
  ConfigOption,
  ContentBlock,
  LoadResult,
  ModeId,
  PromptResult,
  SessionChoices,
} from "../../protocol/methods/session.ts";
import type { Status } from "../../protocol/methods/status.ts";
import type {
  PermissionAnswer,
  PermissionChoice,
  PermissionRequest,
  SessionUpdate,
} from "../../protocol/methods/update.ts";
import { CODE, RpcError } from "../../protocol/rpc/errors.ts";
import { Peer } from "../../protocol/rpc/peer.ts";
import { compareVersions, VERSION } from "../../system/version.ts";
import { openStream } from "./reconnect/index.ts";
import type { SocketOptions } from "./socket.ts";

const GREETING_MS = 10_000;
const GREETING_TRIES = 3;
const RETRY_MS = 100;
const UNATTENDED: PermissionAnswer = { optionId: "reject_once", unattended: true };

export interface TurnListener {
  readonly onUpdate?: (update: SessionUpdate, sessionId: string) => void;
  /**
   * This answers a request for permission, and `signal` aborts when the answer is no longer wanted. Without it, every
   * call that asks is rejected. `{ optionId: "reject_once", reason }` tells the model why.
   */
  readonly onPermission?: (
    request: PermissionRequest,
    signal: AbortSignal,
  ) => PermissionChoice | PermissionAnswer | Promise<PermissionChoice | PermissionAnswer>;
  /** This signal cancels the turn, which then ends with the stop reason `cancelled`. */
  readonly signal?: AbortSignal;
}

/** An editor gives these, so that the file tools see and change its buffers. Each path is absolute. */
export interface EditorBuffers {
  /** Returns the file's text with any unsaved changes, or nothing to have it read from the disk. */
  read(path: string, sessionId: string): string | undefined | Promise<string | undefined>;
  /** Replaces the file's text, creating the file if need be, and saves it. */
  write(path: string, text: string, sessionId: string): void | Promise<void>;
}

/** `onUpdate` gets what comes outside a turn, such as the history that `session/load` replays. */
export type ConnectOptions = SocketOptions & Pick<TurnListener, "onUpdate"> & { readonly buffers?: EditorBuffers };

/** A GarrisonClient is one connection to the daemon. A method that the daemon refuses rejects with an `RpcError`. */
export class GarrisonClient {
  readonly #peer: Peer;
  readonly #listeners = new Map<string, TurnListener>();
  #idle: TurnListener = {};
  #buffers: EditorBuffers | undefined;
  #daemonVersion = "";
  #gone = false;

  private constructor(socket: Duplex) {
    this.#peer = new Peer(socket, {
      onRequest: (method, params, { signal }) => this.#answer(method, params, signal),
      onNotification: (method, params) => {
        const { sessionId, update } = Object(params) as { sessionId: string; update: SessionUpdate };
        if (method === "session/update") (this.#listeners.get(sessionId) ?? this.#idle).onUpdate?.(update, sessionId);
      },
    });
    void this.#peer.closed.then(() => {
      this.#gone = true;
    });
  }

  static async connect(options: ConnectOptions = {}): Promise<GarrisonClient> {
    for (let tries = 1; ; tries++) {
      const client = new GarrisonClient(await openStream(options));
      let late = false;
      const timer = setTimeout(() => {
        late = true;
        client.close();
      }, GREETING_MS);
      try {
        await client.#greet(options);
        return client;
      } catch (error) {
        client.close();
        if (late || tries === GREETING_TRIES) {
          const { log } = findPaths(options.env ?? process.env);
          const why = late ? "" : " It closes new connections, as it does once 1,024 are open: close some clients.";
          const message = `The daemon is running but does not answer.${why} If this goes on, end it: its pid is in ${log}.`;
          throw new Error(message, { cause: error });
        }
      } finally {
        clearTimeout(timer);
      }
      // A dying daemon's socket still takes a connection, and then drops it.
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
  }

  async #greet(options: ConnectOptions): Promise<void> {
    this.#idle = options;
    this.#buffers = options.buffers;
    void this.#peer.notify("_garrison/environment", {
      env: environmentFor(options.socket, options.env ?? process.env),
    });
    const { agentInfo } = await this.call("initialize", {
      protocolVersion: 1,
      clientInfo: { name: "garrison", version: VERSION },
      clientCapabilities: {
        session: { notices: {} },
        fs: options.buffers && { readTextFile: true, writeTextFile: true },
      },
    });
    this.#daemonVersion = agentInfo.version;
  }

  /** This promise resolves when the connection has closed, from either end. */
  get closed(): Promise<void> {
    return this.#peer.closed;
  }

  /** This message names both versions and the fix, if the daemon is not of this client's version. */
  get versionMismatch(): string | undefined {
    if (this.#daemonVersion === VERSION) return undefined;
    const fix = compareVersions(this.#daemonVersion, VERSION) > 0 ? "upgrade this client" : "run `garrison restart`";
    return `The daemon is version ${this.#daemonVersion} and this client is version ${VERSION}; ${fix}.`;
  }

  async call<Name extends keyof Methods>(
    name: Name,
    params: Methods[Name]["params"],
    signal?: AbortSignal,
  ): Promise<Methods[Name]["result"]> {
    try {
      return await this.#peer.request(name, params, signal);
    } catch (error) {
      await Promise.race([this.closed, new Promise((resolve) => setImmediate(resolve))]);
      // The types admit only methods that this version has, so a daemon that lacks one is of another version.
      if (error instanceof RpcError && error.code === CODE.methodNotFound && this.versionMismatch)
        throw new RpcError(error.code, `The running daemon cannot do this. ${this.versionMismatch}`);
      throw this.#gone ? new Error("The connection to the daemon was lost.", { cause: error }) : error;
    }
  }

  async status(): Promise<Status> {
    const status = await this.call("_garrison/status", {});
    const mismatch = this.versionMismatch;
    return mismatch ? { ...status, warnings: [mismatch, ...(status.warnings ?? [])] } : status;
  }

  complete(params: Methods["_garrison/complete"]["params"], signal?: AbortSignal): Promise<CompleteResult> {
    return this.call("_garrison/complete", params, signal);
  }

  async newSession(cwd: string): Promise<string> {
    return (await this.call("session/new", { cwd, mcpServers: [] })).sessionId;
  }

  /** Opens a session as `newSession` does, and also gives its modes and models. An older daemon gives neither. */
  openSession(cwd: string): Promise<{ readonly sessionId: string } & Partial<SessionChoices>> {
    return this.call("session/new", { cwd, mcpServers: [] });
  }

  /** Takes over a stored session. Its history goes to the connection's `onUpdate` before this resolves. */
  loadSession(sessionId: string, cwd: string): Promise<LoadResult> {
    return this.call("session/load", { sessionId, cwd, mcpServers: [] });
  }

  /** Sets the mode at once, even during a turn. */
  async setMode(sessionId: string, modeId: ModeId): Promise<void> {
    await this.call("session/set_mode", { sessionId, modeId });
  }

  /** Sets the model of the session's next turns, to a `value` of its `model` option. */
  async setModel(sessionId: string, value: string): Promise<readonly ConfigOption[]> {
    return (await this.call("session/set_config_option", { sessionId, configId: "model", value })).configOptions;
  }

  /** Takes a turn, or runs one of the slash commands that `available_commands_update` lists. */
  prompt(sessionId: string, prompt: string | ContentBlock[], listener: TurnListener = {}): Promise<PromptResult> {
    const blocks: ContentBlock[] = typeof prompt === "string" ? [{ type: "text", text: prompt }] : prompt;
    return this.#turn(sessionId, listener, () =>
      this.call("session/prompt", { sessionId, prompt: blocks }, listener.signal),
    );
  }

  /** Continues a turn that a crash interrupted. */
  resume(sessionId: string, listener: TurnListener = {}): Promise<PromptResult> {
    return this.#turn(sessionId, listener, () => this.call("_garrison/session/resume", { sessionId }, listener.signal));
  }

  close(): void {
    this.#peer.destroy();
  }

  async #turn(sessionId: string, listener: TurnListener, start: () => Promise<PromptResult>): Promise<PromptResult> {
    // The daemon refuses a second turn, which must not take the first one's updates meanwhile.
    if (this.#listeners.has(sessionId)) return start();
    this.#listeners.set(sessionId, listener);
    return start().finally(() => this.#listeners.delete(sessionId));
  }

  async #answer(method: string, params: unknown, signal: AbortSignal): Promise<object> {
    if (method === "session/request_permission") return this.#askPermission(params as PermissionRequest, signal);
    const { sessionId, path, content } = Object(params) as { sessionId: string; path: string; content: string };
    if (method === "fs/read_text_file" && this.#buffers) {
      const text = await this.#buffers.read(path, sessionId);
      if (text === undefined) throw new RpcError(CODE.resourceNotFound, "The editor does not hold this file.");
      return { content: text };
    }
    if (method === "fs/write_text_file" && this.#buffers) {
      await this.#buffers.write(path, content, sessionId);
      return {};
    }
    throw new RpcError(CODE.methodNotFound, `This client has no method ${method}.`);
  }

  async #askPermission(request: PermissionRequest, signal: AbortSignal): Promise<object> {
    const answer = (await this.#listeners.get(request.sessionId)?.onPermission?.(request, signal)) ?? UNATTENDED;
    if (signal.aborted) return { outcome: { outcome: "cancelled" } };
    const { optionId, ...garrison }: PermissionAnswer = typeof answer === "string" ? { optionId: answer } : answer;
    return { outcome: { outcome: "selected", optionId }, _meta: { garrison } };
  }
}
