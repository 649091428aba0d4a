import { findPlaces } from "../../protocol/home.ts";
import type { CompleteResult } from "../../protocol/rpc/completion.ts";
import { CODE, RpcError } from "../../protocol/rpc/errors.ts";
import type { Methods } from "../../protocol/rpc/methods.ts";
import { Peer } from "../../protocol/rpc/peer.ts";
import type { Status } from "../../protocol/rpc/status.ts";
import { compareVersions, VERSION } from "../../protocol/version.ts";
import { type ReachOptions, reach } from "./reach.ts";

const GREETING_MS = 10_000;

/** A connection to the daemon. A method that the daemon refuses rejects with an `RpcError`. */
export class GarrisonClient {
  readonly #peer: Peer;
  #daemonVersion = "";
  #gone = false;

  private constructor(peer: Peer) {
    this.#peer = peer;
    void peer.closed.then(() => {
      this.#gone = true;
    });
  }

  static async connect(options: ReachOptions = {}): Promise<GarrisonClient> {
    const client = new GarrisonClient(
      new Peer(await reach(options), {
        onRequest: (method) => {
          throw new RpcError(CODE.methodNotFound, `This client has no method ${method}.`);
        },
        onNotification: () => {},
      }),
    );
    const timer = setTimeout(() => client.close(), GREETING_MS);
    try {
      const clientInfo = { name: "garrison", version: VERSION };
      client.#daemonVersion = (await client.call("initialize", { protocolVersion: 1, clientInfo })).agentInfo.version;
      return client;
    } catch (error) {
      client.close();
      throw new Error(
        `The daemon is running but does not answer. If this goes on, end it: its pid is in ${findPlaces(options.env ?? process.env).log}.`,
        { cause: error },
      );
    } finally {
      clearTimeout(timer);
    }
  }

  /** Resolves when the connection has closed, from either end. */
  get closed(): Promise<void> {
    return this.#peer.closed;
  }

  /** Names both versions and the fix, if the daemon is not of this client's version. */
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

  close(): void {
    this.#peer.destroy();
  }
}
