import type { LoadResult } from "../../../protocol/methods/session.ts";
import type { Message, Wire } from "./wire.ts";

const GREETINGS: readonly unknown[] = ["_garrison/environment", "initialize"];

interface HeldSession {
  /** These are the params that opened it, with its folder, MCP servers and routes. */
  readonly params: Message["params"];
  wire: Wire;
}

/** ClientState remembers what a client has set up on its connection, and sets it up again on the next. */
export class ClientState {
  readonly #greetings = new Map<string, Message["params"]>();
  readonly #sessions = new Map<string | undefined, HeldSession>();
  #loading: string | undefined;

  /** Says whether the client has asked for ACP's notices. */
  get takesNotices(): boolean {
    return Boolean(Object(this.#greetings.get("initialize")?.clientCapabilities).session?.notices);
  }

  /** Takes note of a notification that was sent, or of a request that has succeeded. */
  note({ method = "", params }: Message, result: Message["result"], wire: Wire): void {
    const sessionId = result?.sessionId ?? params?.sessionId;
    if (GREETINGS.includes(method)) this.#greetings.set(method, params);
    else if (method === "session/new" || method === "session/load")
      this.#sessions.set(sessionId, { params: { ...params, sessionId }, wire });
    else if (method === "session/close" || method === "session/delete") this.#sessions.delete(sessionId);
  }

  async greet(wire: Wire): Promise<void> {
    for (const [method, params] of this.#greetings) await wire.call(method, params);
  }

  /**
   * Loads the session that a request names, if an earlier daemon held it. Loading waits for a request, since it takes
   * the session from any other client. It returns the result, if it made a load.
   */
  async restore({ method, params }: Message, wire: Wire): Promise<LoadResult | undefined> {
    const session = this.#sessions.get(params?.sessionId);
    if (!session || session.wire === wire || method === "session/load" || method === "session/delete") return undefined;
    this.#loading = params?.sessionId;
    try {
      const loaded = (await wire.call("session/load", session.params)) as LoadResult;
      session.wire = wire;
      return loaded;
    } finally {
      this.#loading = undefined;
    }
  }

  /** Says whether a message is history that such a load replays, which the client has already shown. */
  isReplay({ method, params }: Message): boolean {
    return method === "session/update" && params?.sessionId === this.#loading;
  }
}
