import { setMaxListeners } from "node:events";
import swagger from "@fastify/swagger";
import Fastify, { type FastifyInstance, type FastifyReply } from "fastify";
import { jsonSchemaTransform, serializerCompiler, validatorCompiler } from "fastify-type-provider-zod";
import * as z from "zod";
import { messageOf } from "../../system/errors.ts";
import { UsageError } from "../../system/exit.ts";
import { readBounded } from "../../system/files/text.ts";
import { VERSION } from "../../system/version.ts";
import { HubFailure } from "../failure.ts";
import type { HubConfig } from "../folder/config.ts";
import type { Hub } from "../hub.ts";
import { RequestCounts } from "../reports/metrics.ts";
import { readHead } from "../store/queries.ts";
import { authorise } from "./access.ts";
import { addApiRoutes } from "./api-routes.ts";
import { addConsole } from "./console.ts";
import { addEnrolPage } from "./enrol-page.ts";
import { failureOf } from "./failures.ts";
import { apiHandlers } from "./handlers.ts";
import { addInstallRoutes } from "./install-routes.ts";
import { applyLimits, type Limits, SMALL_BODY_BYTES } from "./limits.ts";
import { sendFailurePage } from "./pages.ts";
import { addSignIn } from "./sign-in.ts";

const HEADERS = {
  "content-security-policy":
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
  "x-content-type-options": "nosniff",
  "referrer-policy": "same-origin",
  "cache-control": "no-store",
};

const BAD_ADDRESS = "This address is malformed, or a part of it is too long. Check that it was copied whole.";

/** Builds the hub's HTTP server, which is not listening yet. */
export async function buildServer(hub: Hub, consoleFolder: string | undefined): Promise<FastifyInstance> {
  const app = createApp(hub.config);
  const closing = new AbortController();
  setMaxListeners(0, closing.signal);
  app.addHook("preClose", async () => closing.abort());
  app.setValidatorCompiler(validatorCompiler).setSerializerCompiler(serializerCompiler);
  await app.register(swagger, {
    openapi: {
      openapi: "3.1.0",
      info: { title: "Garrison hub", version: VERSION },
      servers: [{ url: hub.config.url }],
      components: { securitySchemes: { token: { type: "http", scheme: "bearer" } } },
      security: [{ token: [] }],
    },
    transform: jsonSchemaTransform,
  });

  const headers = hub.config.url.startsWith("https:")
    ? { ...HEADERS, "strict-transport-security": "max-age=31536000" }
    : HEADERS;
  const requests = new RequestCounts();
  app.addHook("onRequest", async (_, reply) => void reply.headers(headers));
  app.addHook("onSend", async (_, reply) => void (closing.signal.aborted && reply.header("connection", "close")));
  app.addHook("onResponse", async ({ method, routeOptions: { url } }, { statusCode, elapsedTime }) =>
    requests.add(url === undefined ? "unknown" : `${method} ${url}`, statusCode, elapsedTime / 1000),
  );
  const limits = await applyLimits(app, hub.config);
  guardRoutes(app, hub, limits);

  const health = {
    summary: "Say whether the hub is ready",
    security: [],
    response: { 200: z.object({ ok: z.boolean() }) },
  };
  app.get("/healthz", { schema: health, config: { access: "public" } }, () =>
    readHead(hub.db).then(() => ({ ok: true })),
  );
  app.get("/openapi.json", { schema: { hide: true }, config: { access: "public" } }, async () => app.swagger());
  addInstallRoutes(app, hub, limits, closing.signal);
  addApiRoutes(app, apiHandlers(hub, requests));
  addSignIn(app, hub, limits);
  addEnrolPage(app, hub, limits);
  if (consoleFolder !== undefined) addConsole(app, consoleFolder);
  return app;
}

function createApp({ tls }: HubConfig): FastifyInstance {
  const options = {
    bodyLimit: SMALL_BODY_BYTES,
    requestTimeout: 60_000,
    // A HEAD must not use up a link, or count as an export.
    exposeHeadRoutes: false,
    // Without TLS of its own the hub is on loopback, so only a proxy on this machine can name the caller's address.
    trustProxy: tls ? false : "loopback",
    routerOptions: { maxParamLength: 1000 },
    // No hook runs for an address that the router cannot read.
    frameworkErrors: (_: unknown, __: unknown, reply: FastifyReply): void =>
      void sendFailure(reply.headers(HEADERS), new HubFailure("invalid", BAD_ADDRESS)),
  };
  if (!tls) return Fastify(options);
  const https = { cert: readBounded(tls.cert_file), key: readBounded(tls.key_file) };
  try {
    return Fastify({ ...options, https }) as unknown as FastifyInstance;
  } catch (error) {
    throw new UsageError(
      `Cannot use the files under [tls]: ${messageOf(error)}. They must be a certificate and its key, in PEM.`,
    );
  }
}

/** Denies every route unless it says who may use it, and words every failure. */
function guardRoutes(app: FastifyInstance, hub: Hub, limits: Limits): void {
  app.addHook("onRequest", async (request, reply) => {
    if (request.is404)
      throw new HubFailure("not_found", "The hub has no such address. /openapi.json describes its API.");
    const { access = [] } = request.routeOptions.config;
    if (typeof access === "string") return;
    request.caller = await authorise(hub, request, access);
    request.rateKey = request.caller.token.id;
    await limits.perCaller(request, reply);
  });
  app.setErrorHandler((error, request, reply) => sendFailure(reply, failureOf(error, request, hub.log)));
}

function sendFailure(reply: FastifyReply, failure: HubFailure): FastifyReply {
  const { routeOptions, headers } = reply.request;
  if (routeOptions.config?.page ?? headers.accept?.startsWith("text/html")) return sendFailurePage(reply, failure);
  const { status, code, message } = failure;
  return reply.status(status).type("application/json").send({ error: { code, message } });
}
