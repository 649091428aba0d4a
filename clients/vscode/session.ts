import type { LoadResult, Question, SessionInfo } from "../../protocol/methods/session.ts";
import type { SessionUpdate } from "../../protocol/methods/update.ts";
import { CODE, RpcError } from "../../protocol/rpc/errors.ts";
import { SessionState } from "../sdk/chat/session-state.ts";
import { type ConnectOptions, GarrisonClient } from "../sdk/client.ts";
import { Transcript } from "./transcript.ts";

const MAX_LISTED = 500;

export interface StoredSession {
  readonly sessionId: string;
  readonly cwd: string;
}

export interface SessionOptions {
  readonly connect: ConnectOptions;
  /** This returns the folder in which a new session opens. */
  readonly root: () => string | undefined;
  readonly store: (session: StoredSession | undefined) => void;
  readonly onChange: () => void;
}

export interface HeldSession extends StoredSession {
  readonly client: GarrisonClient;
}

/** A Session is one of the daemon's sessions as the chat knows it, with a connection that outlives restarts. */
export class Session {
  transcript = new Transcript();
  state = new SessionState();
  stored: StoredSession | undefined;
  /** This is true if a crash left a turn open, which must be resumed or abandoned. */
  interrupted = false;
  /** The last turn ended on this question, and the next prompt answers it. */
  question: Question | undefined;
  readonly #options: SessionOptions;
  #client: Promise<GarrisonClient> | undefined;
  #held: Promise<HeldSession> | undefined;
  /** Updates wait here while the session opens, since a history replaces what is shown only if the load succeeds. */
  #early: SessionUpdate[] | undefined;
  /** This is the process of the daemon whose history the transcript was made from. */
  #loadedFrom: number | undefined;
  #closed = false;

  constructor(options: SessionOptions, stored: StoredSession | undefined) {
    this.#options = options;
    this.stored = stored;
  }

  /** Loads the stored session or opens a new one, unless that is done. */
  open(): Promise<HeldSession> {
    this.#held ??= this.#open().catch((error: unknown) => {
      this.#held = undefined;
      throw error;
    });
    return this.#held;
  }

  /** Loads the session again, so that the transcript is what the daemon has stored. */
  reload(): Promise<HeldSession> {
    if (!this.#early) this.#held = undefined;
    return this.open();
  }

  /** Loads the session again if the daemon is a new one, which cannot tell that another client has used it since. */
  async catchUp(): Promise<void> {
    if (!this.#held) return;
    const { client } = await this.#held;
    if ((await client.status()).pid !== this.#loadedFrom) await this.reload();
  }

  /** Runs a request, and again after a load if another client has taken the session or it has been deleted. */
  async holding<Result>(request: (held: HeldSession) => Promise<Result>): Promise<Result> {
    try {
      return await request(await this.open());
    } catch (error) {
      if (!isUnknownSession(error)) throw error;
      return request(await this.reload());
    }
  }

  show(update: SessionUpdate): void {
    if (this.#early) return void this.#early.push(update);
    this.state.take(update);
    this.transcript.show(update, this.stored?.cwd ?? "/");
    this.#options.onChange();
  }

  /** Lists the sessions of these folders in which something was said, latest first. */
  async list(folders: readonly string[]): Promise<SessionInfo[]> {
    const client = await this.#connect();
    const found: SessionInfo[] = [];
    for (const cwd of folders) {
      const limit = found.length + MAX_LISTED;
      let cursor: string | undefined;
      do {
        const page = await client.call("session/list", { cwd, cursor });
        found.push(...page.sessions.filter(({ title }) => title !== null).map((each) => ({ ...each, cwd })));
        cursor = page.nextCursor;
      } while (cursor !== undefined && found.length < limit);
    }
    return found.sort((a, b) => b.updatedAt.localeCompare(a.updatedAt));
  }

  close(): void {
    this.#closed = true;
    this.#client?.then((client) => client.close()).catch(() => {});
  }

  #connect(): Promise<GarrisonClient> {
    const onUpdate = (update: SessionUpdate): void => this.show(update);
    this.#client ??= GarrisonClient.connect({ ...this.#options.connect, onUpdate, reconnect: "always" }).catch(
      (error: unknown) => {
        this.#client = undefined;
        throw error;
      },
    );
    return this.#client;
  }

  async #open(): Promise<HeldSession> {
    const earlier = this.stored;
    const cwd = earlier?.cwd ?? this.#options.root();
    if (cwd === undefined)
      throw new Error("A turn works on a folder, and none is open. Open one with File > Open Folder.");
    const early: SessionUpdate[] = [];
    this.#early = early;
    try {
      const client = await this.#connect();
      const { pid } = await client.status();
      const loaded = earlier && (await load(client, earlier));
      const { sessionId, ...choices } = loaded ? { ...earlier, ...loaded } : await client.openSession(cwd);
      this.stored = { sessionId, cwd };
      this.#loadedFrom = pid;
      if (!this.#closed) this.#options.store(this.stored);
      this.transcript = new Transcript();
      this.state = new SessionState();
      this.state.open(choices);
      this.interrupted = loaded?._meta.garrison.interruptedTurn !== undefined;
      this.question = loaded?._meta.garrison.question;
      this.#early = undefined;
      for (const update of early) this.show(update);
      this.transcript.stopOpenCalls();
      const gone = earlier && !loaded ? "The earlier session has been deleted, so this is a new one." : undefined;
      const text = gone ?? client.versionMismatch;
      if (text) this.transcript.add({ type: "warning", text });
      return { client, sessionId, cwd };
    } finally {
      this.#early = undefined;
      this.#options.onChange();
    }
  }
}

async function load(client: GarrisonClient, { sessionId, cwd }: StoredSession): Promise<LoadResult | undefined> {
  try {
    return await client.loadSession(sessionId, cwd);
  } catch (error) {
    if (isUnknownSession(error)) return undefined;
    throw error;
  }
}

export function isUnknownSession(error: unknown): boolean {
  return error instanceof RpcError && error.code === CODE.unknownSession;
}
