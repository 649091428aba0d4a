import type { IncomingHttpHeaders, IncomingMessage, ServerResponse } from "node:http";
import { abortable } from "../../system/abort.ts";
import type { Log } from "../../system/log.ts";
import { Refused } from "../admission/admission.ts";
import type { GovernedRelay } from "../admission/model/relay/index.ts";
import type { RelayCaller } from "../admission/model/relay/request.ts";
import type { AgentCalls } from "../admission/tool/agent/index.ts";
import type { KeyRow } from "../store/gateway.ts";
import { ClientAnswer } from "./answer.ts";
import { readBody } from "./body.ts";
import { judgeOfCalls } from "./calls/judge.ts";
import type { Conversations } from "./conversations.ts";
import { sendFailure } from "./failures.ts";
import { headersToProvider, isFromWebPage, offeredKeys, queryToProvider } from "./headers.ts";
import { HttpError } from "./http-error.ts";
import type { Keys } from "./keys.ts";
import { dialectNear, MODELS_PATH, NO_SUCH_ROUTE, routeOf } from "./routes.ts";
import type { RunCalls } from "./runs/calls.ts";
import { answerHook } from "./runs/hook.ts";
import { HOOK_PATH } from "./runs/hook-script.ts";

const MAX_OPEN = 256;
/** This bounds the bodies of all open requests together. */
const MAX_OPEN_BYTES = 128 * 2 ** 20;
const REVOKED = "This gateway key was revoked; run `garrison gateway key` for a new one.";

const RUN_ENDED = "The run that this key belongs to has ended; start another with `garrison run`.";

export interface RequestsDependencies {
  readonly keys: Keys;
  readonly conversations: Conversations;
  readonly relay: GovernedRelay;
  readonly calls: AgentCalls;
  /** Finds what is known of the calls of the run that has this key. */
  readonly callsOfRun: (keyId: string) => RunCalls | undefined;
  readonly log: Log;
}

interface OpenRequest {
  readonly request: IncomingMessage;
  readonly response: ServerResponse;
  readonly key: KeyRow;
  readonly secret: string;
  readonly stop: AbortController;
  caller: RelayCaller;
  bytes: number;
}

/** Takes each HTTP request from its key to its answer, and bounds how many are open. */
export class Requests {
  readonly #deps: RequestsDependencies;
  readonly #open = new Map<OpenRequest, Promise<unknown>>();
  #openBytes = 0;
  #requests = 0;
  #refused = 0;

  constructor(deps: RequestsDependencies) {
    this.#deps = deps;
  }

  status(): { open: number; requests: number; refused: number } {
    return { open: this.#open.size, requests: this.#requests, refused: this.#refused };
  }

  handle(request: IncomingMessage, response: ServerResponse): void {
    const [pathname = "", query = ""] = (request.url ?? "").split(/\?(.*)/s);
    const fail = (error: unknown): void => {
      if (error instanceof Refused) this.#refused++;
      if (!response.destroyed) sendFailure(response, dialectNear(pathname), error, this.#deps.log);
      // A client that is still sending cannot read the answer until the rest of its body has been taken.
      request.resume();
    };
    try {
      const open = this.#accept(request, response);
      const finished = this.#serve(open, pathname, query)
        .catch(fail)
        .finally(() => {
          this.#open.delete(open);
          this.#openBytes -= open.bytes;
        });
      this.#open.set(open, finished);
    } catch (error) {
      fail(error);
    }
  }

  /** Ends the open requests of a key, or all of them, and resolves once each has been charged. */
  async end(key?: KeyRow, reason?: Error): Promise<void> {
    const ending = [...this.#open].filter(([open]) => key === undefined || open.key === key);
    for (const [{ stop }] of ending)
      stop.abort(reason ?? new HttpError(503, "Garrison is stopping; try again in a moment."));
    await Promise.all(ending.map(([, finished]) => finished));
  }

  #accept(request: IncomingMessage, response: ServerResponse): OpenRequest {
    const { keys, conversations } = this.#deps;
    const { headers } = request;
    if (isFromWebPage(headers))
      throw new HttpError(403, "The gateway serves programs on this machine, at 127.0.0.1, and no web page.");
    // Codex tries a WebSocket first, and falls back on POST after this status.
    if (headers.upgrade?.toLowerCase() === "websocket")
      throw new HttpError(426, "The gateway has no WebSocket; use POST.");
    const secret = offeredKeys(headers).find((each) => keys.find(each));
    const key = secret && keys.find(secret);
    if (!key)
      throw new HttpError(401, "The request has no gateway key; run `garrison gateway key` in the project for one.");
    if (this.#open.size >= MAX_OPEN)
      throw new HttpError(
        503,
        `${MAX_OPEN} requests are open, which is the gateway's limit; try again when one has finished.`,
      );
    this.#requests++;
    const stop = new AbortController();
    response.once("close", () => response.writableFinished || stop.abort());
    return { request, response, key, secret, stop, caller: conversations.callerFor(key, secret, headers), bytes: 0 };
  }

  async #serve(open: OpenRequest, pathname: string, query: string): Promise<void> {
    const { request, key, stop } = open;
    try {
      if (key.revokedAt !== null) stop.abort();
      stop.signal.throwIfAborted();
      this.#deps.keys.noteUse(key);
      if (request.method === "GET" && pathname === MODELS_PATH) await this.#listModels(open);
      else if (request.method === "POST" && pathname === HOOK_PATH) await this.#answerHook(open);
      else await this.#relay(open, pathname, query);
    } catch (error) {
      if (!stop.signal.aborted) throw error;
      await this.#deps.relay.refuseIfHalted(open.caller, stop.signal);
      throw key.revokedAt === null
        ? stop.signal.reason
        : await this.#deps.relay.refuseKey(open.caller, key.run ? RUN_ENDED : REVOKED);
    }
  }

  async #relay(open: OpenRequest, pathname: string, query: string): Promise<void> {
    const { conversations, relay, calls } = this.#deps;
    const { request, response, key, secret } = open;
    const { signal } = open.stop;
    const route = request.method === "POST" ? routeOf(pathname) : undefined;
    if (!route) throw new HttpError(404, NO_SUCH_ROUTE);
    const { dialect } = route;
    const body = await abortable(
      readBody(request, (bytes) => this.#hold(open, bytes)),
      signal,
    );
    const outline = dialect.outline(body.value, route.model);
    open.caller = conversations.callerFor(key, secret, request.headers, outline.history);

    const agent = { userAgent: request.headers["user-agent"] ?? "", tools: outline.clientTools };
    const answer = new ClientAnswer({
      dialect,
      response,
      signal,
      judgeFor: (work) => judgeOfCalls(calls, work, agent, signal, this.#deps.callsOfRun(key.id)),
    });
    const passed = { headers: headersToProvider(request.headers, secret), query: queryToProvider(query, secret) };
    await relay.send(
      { ...open.caller, ...route, ...passed, dialect: dialect.name, key: secret, body, outline },
      answer,
      signal,
    );
    response.end(answer.rest);
  }

  async #answerHook(open: OpenRequest): Promise<void> {
    const { conversations, calls, callsOfRun } = this.#deps;
    const { request, response, key, secret } = open;
    const { signal } = open.stop;
    const run = callsOfRun(key.id);
    if (!run) throw new HttpError(403, "Only the key of a run may ask about a call; use `garrison run`.");
    const { value } = await abortable(
      readBody(request, (bytes) => this.#hold(open, bytes)),
      signal,
    );
    const callerFor = (headers: IncomingHttpHeaders): RelayCaller => conversations.callerFor(key, secret, headers);
    const answer = await answerHook({ calls, run, callerFor }, value, signal);
    response.setHeader("content-type", "application/json").end(JSON.stringify(answer));
  }

  /** One list has the fields that OpenAI's and Anthropic's clients each look for. */
  async #listModels({ caller, response, stop }: OpenRequest): Promise<void> {
    const models = Object.values(await this.#deps.relay.models(caller, stop.signal)).flat();
    const data = [...new Set(models)].map((id) => ({
      ...{ id, object: "model", created: 0, owned_by: "garrison" },
      ...{ type: "model", display_name: id, created_at: new Date(0).toISOString() },
    }));
    const list = {
      object: "list",
      data,
      has_more: false,
      first_id: data[0]?.id ?? null,
      last_id: data.at(-1)?.id ?? null,
    };
    response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(list));
  }

  #hold(open: OpenRequest, bytes: number): void {
    open.stop.signal.throwIfAborted();
    if (this.#openBytes + bytes <= MAX_OPEN_BYTES) {
      open.bytes += bytes;
      this.#openBytes += bytes;
      return;
    }
    throw new HttpError(
      503,
      `The open requests hold ${MAX_OPEN_BYTES / 2 ** 20} MiB, which is the gateway's limit; try again when one has finished.`,
    );
  }
}
