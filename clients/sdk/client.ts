import type { Duplex } from "node:stream";
import { environmentFor } from "../../protocol/config/environment.ts";
import { findPaths } from "../../protocol/config/paths.ts";
import type { CompleteResult } from "../../protocol/methods/completion.ts";
import type { Methods } from "../../protocol/methods/index.ts";
import type { ContentBlock, PromptResult } from "../../protocol/methods/session.ts";
import type { Status } from "../../protocol/methods/status.ts";
import type { PermissionChoice, PermissionRequest, SessionUpdate } from "../../protocol/methods/update.ts";
import { CODE, RpcError } from "../../protocol/rpc/errors.ts";
import { Peer } from "../../protocol/rpc/peer.ts";
import { compareVersions, VERSION } from "../../system/version.ts";
import { openStream } from "./reconnect/index.ts";
import type { SocketOptions } from "./socket.ts";

const GREETING_MS = 10_000;
const GREETING_TRIES = 3;
const RETRY_MS = 100;

export interface TurnListener {
  readonly onUpdate?: (update: SessionUpdate, sessionId: string) => void;
  /**
   * This answers a request for permission, and `signal` aborts when the answer is no longer wanted. Without it, every
   * call that asks is rejected.
   */
  readonly onPermission?: (
    request: PermissionRequest,
    signal: AbortSignal,
  ) => PermissionChoice | Promise<PermissionChoice>;
  /** This signal cancels the turn, which then ends with the stop reason `cancelled`. */
  readonly signal?: AbortSignal;
}

/** `onUpdate` gets what comes outside a turn, such as the history that `session/load` replays. */
export type ConnectOptions = SocketOptions & Pick<TurnListener, "onUpdate">;

/** A GarrisonClient is one connection to the daemon. A method that the daemon refuses rejects with an `RpcError`. */
export class GarrisonClient {
  readonly #peer: Peer;
  readonly #listeners = new Map<string, TurnListener>();
  #idle: TurnListener = {};
  #daemonVersion = "";
  #gone = false;

  private constructor(socket: Duplex) {
    this.#peer = new Peer(socket, {
      onRequest: (method, params, signal) => this.#answer(method, params as PermissionRequest, signal),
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
    void this.#peer.notify("_garrison/environment", {
      env: environmentFor(options.socket, options.env ?? process.env),
    });
    const { agentInfo } = await this.call("initialize", {
      protocolVersion: 1,
      clientInfo: { name: "garrison", version: VERSION },
      clientCapabilities: { session: { notices: {} } },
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

  async #answer(method: string, request: PermissionRequest, signal: AbortSignal): Promise<object> {
    if (method !== "session/request_permission")
      throw new RpcError(CODE.methodNotFound, `This client has no method ${method}.`);
    const optionId = (await this.#listeners.get(request.sessionId)?.onPermission?.(request, signal)) ?? "reject_once";
    return { outcome: signal.aborted ? { outcome: "cancelled" } : { outcome: "selected", optionId } };
  }
}
