import type { KeyObject } from "node:crypto";
import type { FastifyInstance, FastifyReply, FastifyRequest } from "fastify";
import * as z from "zod";
import {
  aboutSchema,
  failureSchema,
  HUB_CALLS,
  type HubOperation,
  type HubReply,
  type HubRequest,
  WAIT_SECS,
} from "../../protocol/hub/calls.ts";
import { isSigned, keyFromText, keyToText, payloadOf, type Signed, signedSchema } from "../../protocol/hub/signed.ts";
import { onAbort } from "../../system/abort.ts";
import { HubFailure } from "../failure.ts";
import type { Hub } from "../hub.ts";
import { enrol } from "../installs/enrol.ts";
import { sync } from "../installs/sync.ts";
import { waitForNews } from "../installs/wait.ts";
import { readHead } from "../store/queries.ts";
import { LARGE_BODY_BYTES, type Limits, SMALL_BODY_BYTES } from "./limits.ts";

/** Past this many syncs at once, the next would wait longer than a daemon does. */
const MAX_SYNCS = 2000;

type Handler<Op extends HubOperation> = (
  call: HubRequest<Op>,
  key: KeyObject,
  request: FastifyRequest,
  reply: FastifyReply,
) => Promise<HubReply<Op>>;

/** Returns a request that its own key signed for this hub and this operation. */
function openRequest<Op extends HubOperation>(
  { config }: Hub,
  op: Op,
  signed: Signed,
): { call: HubRequest<Op>; key: KeyObject } {
  const { data, error } = HUB_CALLS[op].request.safeParse(payloadOf(signed));
  if (error)
    throw new HubFailure("invalid", `The signed request is not valid: ${z.prettifyError(error).slice(0, 500)}`);
  const key = keyFromText(data.key);
  if (!isSigned("request", signed, [key]))
    throw new HubFailure("unauthenticated", "The request is not signed by the key that it names.");
  if (data.hub !== config.url)
    throw new HubFailure("forbidden", `The request is for another address. This hub is ${config.url}.`);
  return { call: data as HubRequest<Op>, key };
}

/** Adds the routes that daemons call. `closing` ends the long polls. */
export function addInstallRoutes(app: FastifyInstance, hub: Hub, limits: Limits, closing: AbortSignal): void {
  const add = <Op extends HubOperation>(op: Op, summary: string, handle: Handler<Op>): void => {
    const schema = {
      summary,
      tags: ["installs"],
      security: [],
      body: signedSchema,
      response: { 200: HUB_CALLS[op].reply, default: failureSchema },
    };
    const bodyLimit = op === "sync" ? LARGE_BODY_BYTES : SMALL_BODY_BYTES;
    app.post(`/install/${op}`, { schema, bodyLimit, config: { access: "install" } }, async (request, reply) => {
      const { call, key } = openRequest(hub, op, request.body as Signed);
      request.rateKey = call.key;
      await limits.perCaller(request, reply);
      return handle(call, key, request, reply);
    });
  };

  add("enrol", "Enrol an install", async (call, key, request, reply) => {
    if (call.code === undefined && call.enrolmentToken === undefined) await limits.anonymous(request, reply);
    return enrol(hub, call, key);
  });

  let syncs = 0;
  add("sync", "Take an install's entries and spend, and give it a grant", (call, key) => {
    if (syncs >= MAX_SYNCS)
      throw new HubFailure("unavailable", "The hub is busy with other installs. Try again shortly.");
    syncs++;
    return sync(hub, call, key).finally(() => syncs--);
  });

  add("wait", "Wait until an install should sync", async (call, key, _, reply) => {
    const over = new AbortController();
    const end = (): void => over.abort();
    const timer = setTimeout(end, WAIT_SECS * 1000);
    const forget = onAbort(closing, end);
    reply.raw.once("close", end);
    try {
      // An install that is told to sync by a hub that is stopping finds the next one, which may have been restored.
      return { sync: (await waitForNews(hub, call, key, over.signal)) || closing.aborted };
    } finally {
      clearTimeout(timer);
      forget();
    }
  });

  const about = {
    summary: "Say which roots this hub trusts",
    tags: ["installs"],
    security: [],
    response: { 200: aboutSchema },
  };
  app.get(
    "/install/about",
    { schema: about, config: { access: "public" } },
    async (): Promise<z.output<typeof aboutSchema>> => {
      const { url, roots, oidc } = hub.config;
      const [newest] = await hub.policies.list(await readHead(hub.db));
      return { url, roots: roots.map(keyToText), policyName: newest?.name ?? null, signIn: oidc !== undefined };
    },
  );
}
