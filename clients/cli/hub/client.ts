import { addressOf, type UrlParts } from "../../../protocol/hub/api/address.ts";
import { API, type JsonRoute, type ReplyOf, type RequestTo, type RouteName } from "../../../protocol/hub/api/index.ts";
import { MAX_PAGE } from "../../../protocol/hub/api/route.ts";
import { failureSchema } from "../../../protocol/hub/calls.ts";
import { hubUrl } from "../../../protocol/hub/url.ts";
import { attempt } from "../../../system/errors.ts";
import { EXIT, UsageError } from "../../../system/exit.ts";
import { createHttpClient } from "../../../system/net/client.ts";
import type { HttpResponse, Reception } from "../../../system/net/exchange.ts";
import type { Environment } from "../../../system/programs.ts";
import { CommandError } from "../failure.ts";

const IDLE_MS = 60_000;
const MAX_REPLY_BYTES = 32 * 2 ** 20;

export interface HubClient {
  call<Name extends JsonRoute>(name: Name, request: RequestTo<Name>): Promise<ReplyOf<Name>>;
  /** Sends a request whose successful answer goes to a sink. */
  download<Name extends RouteName>(
    name: Name,
    request: RequestTo<Name>,
    sinkFor: Reception["sinkFor"],
  ): Promise<HttpResponse>;
}

function credentialsIn(env: Environment): { url: string; token: string } {
  const token = env.GARRISON_HUB_TOKEN?.trim();
  if (!env.GARRISON_HUB_URL || !token)
    throw new UsageError(
      "Set GARRISON_HUB_URL to the hub's address, and GARRISON_HUB_TOKEN to an API token, such as the one from `garrison hub init`.",
    );
  const { data: url, error } = hubUrl.safeParse(env.GARRISON_HUB_URL.trim());
  if (error) throw new UsageError(`GARRISON_HUB_URL ${error.issues[0]?.message}.`);
  if (!/^[!-~]+$/.test(token))
    throw new UsageError("GARRISON_HUB_TOKEN holds a space or another character that no token has. Copy it again.");
  return { url, token };
}

function jsonIn({ body }: HttpResponse): unknown {
  return attempt(() => JSON.parse(body.toString()));
}

function failureIn(response: HttpResponse, url: string): CommandError {
  const { status } = response;
  const message = failureSchema.safeParse(jsonIn(response)).data?.error.message;
  if (message === undefined)
    return new CommandError(
      `${url} answered ${status}, and not as a hub does. Check GARRISON_HUB_URL, and any proxy in between.`,
      EXIT.malfunction,
    );
  if (status === 401 || status === 403) return new CommandError(message, EXIT.refused);
  return new CommandError(message, status < 500 && status !== 429 ? EXIT.unusable : EXIT.malfunction);
}

/** Runs `use` with a client of the hub that the environment names. */
export async function withHub<Result>(use: (hub: HubClient) => Promise<Result>): Promise<Result> {
  const { url, token } = credentialsIn(process.env);
  const http = createHttpClient({ env: process.env });
  const download: HubClient["download"] = async (name, request, sinkFor) => {
    const { body, ...parts } = request as UrlParts & { body?: unknown };
    const { method, path } = addressOf(name, parts);
    const response = await http.endpoint(url + path).send({
      method,
      headers: { authorization: `Bearer ${token}`, ...(body !== undefined && { "content-type": "application/json" }) },
      body: body === undefined ? undefined : JSON.stringify(body),
      signal: new AbortController().signal,
      idleTimeoutMs: IDLE_MS,
      maxBytes: sinkFor ? Number.POSITIVE_INFINITY : MAX_REPLY_BYTES,
      sinkFor: (head) => (head.status === 200 ? sinkFor?.(head) : undefined),
    });
    if (response.status !== 200) throw failureIn(response, url);
    return response;
  };
  const call = async <Name extends JsonRoute>(name: Name, request: RequestTo<Name>): Promise<ReplyOf<Name>> => {
    const response = await download(name, request, undefined);
    const { data, error } = API[name].reply.safeParse(jsonIn(response));
    if (error) throw failureIn(response, url);
    return data as ReplyOf<Name>;
  };
  try {
    return await use({ call, download });
  } finally {
    await http.close();
  }
}

/** Returns the rows of every page of a list. */
export async function allPages<Row>(
  page: (paging: { limit: number; offset: number }) => Promise<readonly Row[]>,
): Promise<Row[]> {
  const rows: Row[] = [];
  for (;;) {
    const more = await page({ limit: MAX_PAGE, offset: rows.length });
    rows.push(...more);
    if (more.length < MAX_PAGE) return rows;
  }
}
