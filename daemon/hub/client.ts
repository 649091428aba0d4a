import { type KeyObject, randomBytes } from "node:crypto";
import { hostname } from "node:os";
import type * as z from "zod";
import {
  aboutSchema,
  failureSchema,
  HUB_CALLS,
  type HubOperation,
  type HubReply,
  type HubRequest,
  WAIT_SECS,
} from "../../protocol/hub/calls.ts";
import { keyToText, signDocument } from "../../protocol/hub/signed.ts";
import type { HubFailure } from "../../protocol/methods/hub.ts";
import { onAbort } from "../../system/abort.ts";
import { attempt } from "../../system/errors.ts";
import type { HttpClient } from "../../system/net/client.ts";
import type { HttpResponse } from "../../system/net/exchange.ts";
import { HttpFailure } from "../../system/net/failure.ts";
import { retryAfterMs } from "../../system/net/retry-after.ts";
import { VERSION } from "../../system/version.ts";

const ANSWER_SECS = 20;
const LONGEST_PAUSE_MS = 30_000;
const MAX_QUOTED = 500;

/** A call to the hub came to nothing. It never changes what the install may do: only a signed grant does. */
export class HubError extends Error {
  override readonly name = "HubError";
  readonly outcome: HubFailure["outcome"];
  /** A hub that limits its rate has asked for this pause. */
  waitMs = 0;

  constructor(outcome: HubFailure["outcome"], reason: string) {
    super(reason);
    this.outcome = outcome;
  }
}

/** A hub's words are anyone's, so they are kept short and on one line. */
export function quoted(text: string): string {
  return text.slice(0, MAX_QUOTED).replace(/[\s\p{Cc}]+/gu, " ");
}

export function randomId(): string {
  return randomBytes(12).toString("hex");
}

/** Signs and sends the install's requests, and checks the shape of the replies. Every failure is a `HubError`. */
export class HubClient {
  readonly machine: Pick<HubRequest<"sync">, "install" | "host" | "version">;
  readonly #http: HttpClient;
  readonly #privateKey: KeyObject;
  readonly #key: string;

  constructor(http: HttpClient, install: { readonly id: string; readonly privateKey: KeyObject }) {
    this.#http = http;
    this.#privateKey = install.privateKey;
    this.#key = keyToText(install.privateKey);
    this.machine = { install: install.id, host: hostname().slice(0, 255), version: VERSION };
  }

  about(hub: string, signal: AbortSignal): Promise<z.output<typeof aboutSchema>> {
    return this.#send(hub, "about", undefined, aboutSchema, signal);
  }

  call<Op extends HubOperation>(
    op: Op,
    request: Omit<HubRequest<Op>, "op" | "key"> & { hub: string },
    signal: AbortSignal,
  ): Promise<HubReply<Op>> {
    const body = JSON.stringify(signDocument("request", { ...request, op, key: this.#key }, [this.#privateKey]));
    return this.#send(request.hub, op, body, HUB_CALLS[op].reply, signal) as Promise<HubReply<Op>>;
  }

  async #send<Reply extends z.ZodType>(
    hub: string,
    op: HubOperation | "about",
    body: string | undefined,
    reply: Reply,
    signal: AbortSignal,
  ): Promise<z.output<Reply>> {
    const secs = ANSWER_SECS + (op === "wait" ? WAIT_SECS : 0);
    const stop = new AbortController();
    const give = (reason: string): void => stop.abort(new HubError("unreachable", reason));
    const timer = setTimeout(give, secs * 1000, `The hub at ${hub} did not answer within ${secs} s.`).unref();
    const forget = onAbort(signal, () => give("The call to the hub was cut short."));
    try {
      const response = await this.#http.endpoint(`${hub}/install/${op}`).send({
        method: body === undefined ? "GET" : "POST",
        headers: body === undefined ? {} : { "content-type": "application/json" },
        body,
        signal: stop.signal,
      });
      const json = attempt((): unknown => JSON.parse(response.body.toString()));
      if (response.status !== 200)
        throw Object.assign(failureOf(hub, response.status, json), { waitMs: pauseIn(response) });
      const { data, error } = reply.safeParse(json);
      if (!error) return data;
      throw new HubError(
        "unreachable",
        `What answers at ${hub} is no hub that this Garrison understands; check the address, and for a proxy or a login page in the way.`,
      );
    } catch (error) {
      throw error instanceof HttpFailure ? new HubError("unreachable", error.message) : error;
    } finally {
      clearTimeout(timer);
      forget();
    }
  }
}

function pauseIn({ status, headers }: HttpResponse): number {
  return status === 429 ? Math.min(retryAfterMs(headers) ?? 0, LONGEST_PAUSE_MS) : 0;
}

function failureOf(hub: string, status: number, json: unknown): HubError {
  const said = failureSchema.safeParse(json).data?.error.message;
  if (said === undefined)
    return new HubError(
      "unreachable",
      `${hub} answered HTTP ${status}, and not as a hub does; check the address, and for a proxy in the way.`,
    );
  const final = status >= 400 && status < 500 && status !== 408 && status !== 429;
  return new HubError(final ? "refused" : "unreachable", `The hub answered: ${quoted(said)}`);
}
