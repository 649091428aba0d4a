import { homedir } from "node:os";
import { dirname } from "node:path";
import { fileURLToPath } from "node:url";
import type { Outcome } from "../../protocol/methods/completion.ts";
import type { Status } from "../../protocol/methods/status.ts";
import { CODE, RpcError } from "../../protocol/rpc/errors.ts";
import { messageOf } from "../../system/errors.ts";
import { isInside } from "../../system/paths.ts";
import { type ConnectOptions, GarrisonClient } from "./client.ts";
import { openSessionAt, rootsFor, SENT_EACH_SIDE } from "./document.ts";
import { NoDaemon } from "./socket.ts";

/** By default, typing must pause for this long before an editor asks for a suggestion. */
export const DEBOUNCE_MS = 150;
const QUIET_MS = 30_000;
const RECONNECT_MS = 3000;
const MAX_REMEMBERED = 200;

export interface Cursor {
  readonly uri: string;
  readonly languageId?: string | undefined;
  readonly prefix: string;
  readonly suffix: string;
}

export interface Suggestion {
  readonly text: string;
  /** The outcome is `unavailable` if no daemon could be reached, or no session could be opened. */
  readonly outcome: Outcome | "unavailable";
  readonly reason?: string | undefined;
  /** Each sentence names an excluded file whose text was withheld for the first time. */
  readonly withheld?: readonly string[];
  /** This says, once in each session, that another provider stands in for the default. */
  readonly notice?: string;
}

export interface SuggestionsOptions extends ConnectOptions {
  /** This returns the editor's workspace folders, as paths. */
  readonly folders?: () => readonly string[];
  /** After a refusal, a document is not asked about for this long, unless something changes. The default is 30 s. */
  readonly quietMs?: number;
}

interface Connection {
  readonly client: GarrisonClient;
  readonly sessions: Map<string, Promise<string>>;
}

/**
 * Suggestions gives an editor inline completions. It connects and reconnects, opens each file's session, and stays
 * quiet after a refusal.
 */
export class Suggestions {
  readonly #options: SuggestionsOptions;
  readonly #last = new Map<
    string,
    { readonly suggestion: Suggestion; readonly at: number; readonly admissionKey: string }
  >();
  readonly #pending = new Map<string, { readonly abort: AbortController; readonly answer: Promise<Suggestion> }>();
  #connection: Promise<Connection> | undefined;
  /** This is why the last try to start a daemon failed, unless one has been reached since. */
  #startFailure: unknown;

  constructor(options: SuggestionsOptions = {}) {
    this.#options = options;
  }

  /** Asks for a suggestion, and cancels an earlier request for the same document. It never rejects. */
  async suggest(cursor: Cursor, signal?: AbortSignal): Promise<Suggestion> {
    // A request that is already cancelled must not cancel a newer one.
    if (signal?.aborted) return { text: "", outcome: "cancelled" };
    const earlier = this.#pending.get(cursor.uri);
    earlier?.abort.abort();
    const abort = new AbortController();
    const cancel = (): void => abort.abort();
    signal?.addEventListener("abort", cancel);
    // Requests go one at a time, or each keystroke of a burst would seal a refusal before the first was known.
    const answer = Promise.resolve(earlier?.answer).then(() => this.#ask(cursor, abort.signal));
    this.#pending.set(cursor.uri, { abort, answer });
    const suggestion = await answer;
    signal?.removeEventListener("abort", cancel);
    if (this.#pending.get(cursor.uri)?.answer === answer) this.#pending.delete(cursor.uri);
    return suggestion;
  }

  async #ask({ uri, languageId, prefix, suffix }: Cursor, signal: AbortSignal): Promise<Suggestion> {
    if (signal.aborted) return { text: "", outcome: "cancelled" };
    let suggestion: Suggestion;
    let admissionKey = "";
    try {
      const connection = await this.#connect();
      const refused = await this.#stillRefused(connection.client, uri);
      if (refused) return refused;
      const text = { prefix: prefix.slice(-SENT_EACH_SIDE), suffix: suffix.slice(0, SENT_EACH_SIDE) };
      const sessionId = await this.#session(connection, uri);
      if (signal.aborted) return { text: "", outcome: "cancelled" };
      const { completion, _meta } = await connection.client.complete({ sessionId, uri, languageId, ...text }, signal);
      const { outcome, reason, withheld, notice } = _meta.garrison;
      suggestion = { text: completion, outcome, reason, ...(withheld && { withheld }), ...(notice && { notice }) };
      if (suggestion.outcome === "refused") admissionKey = admissionKeyOf(await connection.client.status());
    } catch (error) {
      suggestion = { text: "", outcome: "unavailable", reason: messageOf(error) };
    }
    if (suggestion.outcome === "cancelled") return suggestion;
    this.#last.delete(uri);
    this.#last.set(uri, { suggestion, admissionKey, at: performance.now() });
    if (this.#last.size > MAX_REMEMBERED) this.#last.delete(this.#last.keys().next().value as string);
    return suggestion;
  }

  /**
   * Says whether suggestions work, for one document or at all, and if not, gives the reason and the fix. It seals
   * nothing, and never rejects. With `start: false` it starts no daemon, so that it can be polled.
   */
  async explain(
    uri?: string,
    { start = true } = {},
  ): Promise<{ state: "ready" | "refused" | "trouble"; message: string; status?: Status }> {
    let status: Status | undefined;
    try {
      const connection = await (start ? this.#connect() : this.#connectIfRunning());
      status = await connection.client.status();
      const { completion } = status.admission;
      if (!completion.admitted) return { state: "refused", message: completion.reason, status };
      const excluded = uri && (await this.#check(connection, uri));
      if (excluded) return { state: "refused", message: excluded, status };
      const last = uri === undefined ? undefined : this.#last.get(uri);
      const { outcome, reason } = last?.suggestion ?? {};
      if (outcome === "refused" && reason && last?.admissionKey === admissionKeyOf(status))
        return { state: "refused", message: reason, status };
      const trouble = (outcome !== "refused" && outcome !== "unavailable" && reason) || status.warnings[0];
      if (trouble) return { state: "trouble", message: trouble, status };
      return {
        state: "ready",
        message: `Completions are admitted.${outcome === "empty" ? " The provider had nothing to suggest there." : ""}`,
        status,
      };
    } catch (error) {
      return { state: "trouble", message: messageOf(error), ...(status && { status }) };
    }
  }

  async close(): Promise<void> {
    (await this.#connection?.catch(() => undefined))?.client.close();
  }

  #connect(): Promise<Connection> {
    return this.#connection ?? this.#keep(GarrisonClient.connect(this.#options));
  }

  async #connectIfRunning(): Promise<Connection> {
    if (this.#connection) return this.#connection;
    const client = await GarrisonClient.connect({ ...this.#options, start: false }).catch((error: unknown) => {
      throw (error instanceof NoDaemon && this.#startFailure) || error;
    });
    // A request for a suggestion may have connected meanwhile.
    if (this.#connection) client.close();
    return this.#connection ?? this.#keep(Promise.resolve(client));
  }

  #keep(connecting: Promise<GarrisonClient>): Promise<Connection> {
    const forget = (): void => {
      this.#connection = undefined;
      this.#last.clear();
    };
    this.#connection = connecting.then((client) => ({ client, sessions: new Map() }));
    this.#connection.then(
      ({ client }) => {
        this.#startFailure = undefined;
        return client.closed.then(forget);
      },
      (error: unknown) => {
        this.#startFailure = error;
        // A daemon that cannot start is not tried again at every keystroke.
        setTimeout(forget, RECONNECT_MS).unref();
      },
    );
    return this.#connection;
  }

  /** Returns why a document is refused whatever is typed in it. An older daemon cannot say. */
  async #check(connection: Connection, uri: string): Promise<string | undefined> {
    const sessionId = await this.#session(connection, uri);
    try {
      return (await connection.client.call("_garrison/complete/check", { sessionId, uri })).reason;
    } catch (error) {
      if (error instanceof RpcError && error.code === CODE.methodNotFound) return undefined;
      throw error;
    }
  }

  // Status seals nothing, so asking it at each keystroke does not flood the trail as refusals would.
  async #stillRefused(client: GarrisonClient, uri: string): Promise<Suggestion | undefined> {
    const last = this.#last.get(uri);
    if (last?.suggestion.outcome !== "refused" || performance.now() - last.at > (this.#options.quietMs ?? QUIET_MS))
      return undefined;
    return last.admissionKey === admissionKeyOf(await client.status()) ? last.suggestion : undefined;
  }

  #session({ client, sessions }: Connection, uri: string): Promise<string> {
    const folders = this.#options.folders?.() ?? [];
    const file = uri.startsWith("file:") ? fileURLToPath(uri) : undefined;
    const holding = folders.filter((folder) => file && isInside(folder, file)).sort((a, b) => b.length - a.length);
    const roots = file ? rootsFor(dirname(file), holding[0]) : [...folders, homedir()];
    const key = roots.join("\0");
    const session = sessions.get(key) ?? openSessionAt(client, roots);
    sessions.set(key, session);
    session.catch(
      (error: unknown) => error instanceof RpcError && error.code !== CODE.outsideRoots && sessions.delete(key),
    );
    return session;
  }
}

/** Returns a key that changes whenever a refusal might no longer hold. */
function admissionKeyOf({ pid, policy, admission }: Status): string {
  return JSON.stringify([pid, policy.inForce?.checksum, admission.completion.admitted]);
}
