import type { Config } from "../../protocol/config/load.ts";
import type { GatewayKeyView, NewGatewayKey } from "../../protocol/methods/gateway.ts";
import type { GatewayStatus } from "../../protocol/methods/status.ts";
import { CODE, RpcError } from "../../protocol/rpc/errors.ts";
import type { Clock } from "../../system/clock.ts";
import type { PolicySnapshot } from "../conversation/session.ts";
import { StoreUnavailable } from "../store/database.ts";
import type { KeyRow, KeyRows } from "../store/gateway.ts";
import type { StoredValue } from "../store/stored-value.ts";
import type { Trail } from "../trail/trail.ts";
import { Conversations } from "./conversations.ts";
import { Keys, type KeyWish, viewOfKey } from "./keys.ts";
import { Listener } from "./listener.ts";
import { Requests, type RequestsDependencies } from "./requests.ts";
import { Runs, type RunsDependencies } from "./runs/runs.ts";

const MAX_LIVE_KEYS = 1000;

export interface GatewayDependencies extends Pick<RequestsDependencies, "relay" | "calls" | "log"> {
  readonly config: Config;
  readonly keyRows: KeyRows;
  readonly port: StoredValue<number>;
  readonly trail: Trail;
  /** Status gives no root. */
  readonly policySnapshot: (root: string | undefined) => PolicySnapshot;
  /** Returns the folder that `cwd` really is, and throws if that is outside the approved roots. */
  readonly approvedRoot: (cwd: string) => string;
  readonly clock: Clock;
  readonly runs: Omit<RunsDependencies, "gateway">;
}

/** This is the door for other vendors' tools. It listens only once a key has been made. */
export class Gateway {
  readonly runs: Runs;
  readonly #deps: GatewayDependencies;
  readonly #keys: Keys;
  readonly #conversations: Conversations;
  readonly #requests: Requests;
  readonly #listener: Listener;

  constructor(deps: GatewayDependencies) {
    const { relay, calls, log } = deps;
    this.#deps = deps;
    this.#keys = new Keys(deps.keyRows, deps.clock);
    this.#conversations = new Conversations(deps.policySnapshot);
    const [keys, conversations] = [this.#keys, this.#conversations];
    const callsOfRun: RequestsDependencies["callsOfRun"] = (id) => this.runs.callsOf(id);
    this.#requests = new Requests({ keys, conversations, relay, calls, callsOfRun, log });
    this.#listener = new Listener(this.#requests.handle.bind(this.#requests), deps.config.gatewayPort, deps.port);
    this.runs = new Runs({
      ...deps.runs,
      gateway: {
        ...{ keys, conversations },
        draftKey: (wish) => this.#draftKey(wish),
        listen: () => this.#listen(),
        endRequests: (key) => this.#requests.end(key),
      },
    });
  }

  /** Listens if a key was ever made, so that a revoked one is told so too. Call it again to retry a port that was taken. */
  async start(): Promise<void> {
    if (this.#listener.url || this.#keys.all.length === 0) return;
    await this.#listener.listen(false).catch((error: unknown) => {
      if (!(error instanceof StoreUnavailable)) throw error;
    });
  }

  /** Throws `Refused` if the policy gives no keys. The key is sealed before it counts. */
  async makeKey(wish: KeyWish): Promise<NewGatewayKey> {
    if (this.#liveKeys() >= MAX_LIVE_KEYS)
      throw new RpcError(
        CODE.invalidRequest,
        `There are ${MAX_LIVE_KEYS} keys, which is the limit. End some with \`garrison gateway revoke\`.`,
      );
    const { row, secret } = this.#draftKey(wish);
    const models = await this.#deps.relay.models(this.#conversations.callerFor(row, secret, {}));
    const url = await this.#listen();
    await this.#deps.trail.sealEventually({ kind: "gateway_key", action: "issued", key: row.id, agent: row.label });
    this.#keys.add(row);
    return { id: row.id, url, key: secret, models };
  }

  list(): { url: string | undefined; keys: GatewayKeyView[] } {
    return { url: this.#listener.url, keys: this.#keys.all.filter(({ run }) => !run).map(viewOfKey) };
  }

  /** Ends a key, and every request that it has open. */
  async revoke(id: string): Promise<GatewayKeyView> {
    const row = this.#keys.all.find((each) => each.id === id);
    if (!row) throw new RpcError(CODE.invalidParams, "No key has that id. `garrison gateway list` shows them.");
    const live = row.revokedAt === null;
    try {
      this.#keys.revoke(row);
    } finally {
      await this.#requests.end(row);
      if (live)
        await this.#deps.trail.sealEventually({ kind: "gateway_key", action: "revoked", key: id, agent: row.label });
    }
    return viewOfKey(row);
  }

  /** Ends every open request, and has every run ended. */
  halt(reason: Error): void {
    void this.#requests.end(undefined, reason);
    this.runs.halt(reason.message);
  }

  async status(): Promise<GatewayStatus> {
    await this.start();
    const { url, problem } = this.#listener;
    const preview = await this.#deps.relay.preview(this.#deps.policySnapshot(undefined));
    return { url, keys: this.#liveKeys(), ...this.#requests.status(), problem, ...preview };
  }

  async close(): Promise<void> {
    const runsClosed = this.runs.stop();
    await this.#listener.close(this.#requests.end());
    await this.#requests.end();
    await runsClosed;
    this.runs.save();
    this.#keys.save();
  }

  #draftKey({ cwd, label, provider }: KeyWish): { row: KeyRow; secret: string } {
    const { config, approvedRoot } = this.#deps;
    const names = config.providers.flatMap(({ name, type }) => (type === "builtin" ? [] : name));
    if (provider !== undefined && !names.includes(provider))
      throw new RpcError(
        CODE.invalidParams,
        `No provider with a server has that name; garrison.toml has ${names.join(", ") || "none"}.`,
      );
    return this.#keys.make({ cwd, root: approvedRoot(cwd), label, provider: provider ?? null, run: null });
  }

  async #listen(): Promise<string> {
    await this.#listener.listen(this.#keys.all.every(({ revokedAt }) => revokedAt !== null));
    const { url, problem = "The daemon is stopping." } = this.#listener;
    if (!url) throw new RpcError(CODE.invalidParams, problem);
    return url;
  }

  #liveKeys(): number {
    return this.#keys.all.filter(({ revokedAt, run }) => revokedAt === null && !run).length;
  }
}
