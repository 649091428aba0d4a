import { setTimeout as sleep } from "node:timers/promises";
import type { RunTotals } from "../../../protocol/methods/run.ts";
import { CODE, RpcError } from "../../../protocol/rpc/errors.ts";
import { abortable } from "../../../system/abort.ts";
import { GarrisonClient } from "../../sdk/client.ts";

const POLL_MS = 200;
/** `garrison restart` has this long to bring its own daemon, with its own environment, before a run starts one. */
const GRACE_MS = 5000;
const WAIT_MS = 30_000;

/** This is a run's connection to the daemon. It connects again after a restart, and holds the run from then on. */
export class DaemonLink {
  readonly #id: string;
  readonly #halt = new AbortController();
  #client: Promise<GarrisonClient>;
  /** This counts those who wait for a daemon. A daemon that the user has stopped stays stopped until someone does. */
  #waiting = 0;
  #closed = false;

  constructor(client: GarrisonClient, id: string) {
    this.#id = id;
    this.#client = Promise.resolve(this.#follow(client));
  }

  /** This aborts, with a sentence as its reason, once the daemon says that the program must end. */
  get halted(): AbortSignal {
    return this.#halt.signal;
  }

  /** Runs `step` once a daemon holds the run, and again while it fails. It rejects if that takes too long. */
  async withDaemon<Result>(step: (client: GarrisonClient) => Promise<Result>): Promise<Result> {
    const late = new AbortController();
    const timer = setTimeout(
      () => late.abort(new Error("No daemon answers; run `garrison restart`.")),
      WAIT_MS,
    ).unref();
    this.#waiting++;
    try {
      for (; ; await sleep(POLL_MS)) {
        late.signal.throwIfAborted();
        const client = await abortable(this.#client, late.signal);
        try {
          return await step(client);
        } catch (error) {
          if (this.#closed || isFinal(error)) throw error;
        }
      }
    } finally {
      this.#waiting--;
      clearTimeout(timer);
    }
  }

  end(exitCode: number): Promise<RunTotals> {
    return this.withDaemon((client) => client.call("_garrison/run/end", { id: this.#id, exitCode }));
  }

  close(): void {
    this.#closed = true;
    this.#client.then(
      (client) => client.close(),
      () => {},
    );
  }

  #follow(client: GarrisonClient): GarrisonClient {
    client.call("_garrison/run/watch", { id: this.#id }).then(
      ({ reason }) => this.#halt.abort(reason),
      () => {},
    );
    void client.closed.then(() => {
      if (this.#closed) return;
      this.#client = this.#reconnect();
      this.#client.catch(() => {});
    });
    return client;
  }

  async #reconnect(): Promise<GarrisonClient> {
    for (const lost = performance.now(); !this.#closed; await sleep(POLL_MS)) {
      const start = this.#waiting > 0 && performance.now() - lost > GRACE_MS;
      let client: GarrisonClient | undefined;
      try {
        client = await GarrisonClient.connect({ start });
        await client.call("_garrison/run/attach", { id: this.#id });
        return this.#follow(client);
      } catch (error) {
        client?.close();
        if (isFinal(error)) throw error;
      }
    }
    throw new Error("The run has ended.");
  }
}

/** The daemon has answered, and not only to say that it is stopping. */
function isFinal(error: unknown): boolean {
  return error instanceof RpcError && error.code !== CODE.cancelled;
}
