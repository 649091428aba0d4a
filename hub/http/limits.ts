import rateLimit from "@fastify/rate-limit";
import type { FastifyInstance, FastifyReply, FastifyRequest } from "fastify";
import { exceedsJsonLimits, MAX_DEPTH, MAX_VALUES } from "../../protocol/rpc/json-limits.ts";
import { attempt } from "../../system/errors.ts";
import { HubFailure } from "../failure.ts";
import type { HubConfig } from "../folder/config.ts";

export const SMALL_BODY_BYTES = 64 * 1024;
/** This holds a bundle of 4 MiB or a full batch of entries, escaped and in base64. */
export const LARGE_BODY_BYTES = 12 * 1024 * 1024;
/** Large bodies that are being read or worked on may add up to this. */
const MAX_LARGE_BYTES = 128 * 1024 * 1024;
const MAX_COUNTED_CALLERS = 200_000;

/** A limit throws once a request has passed it. */
type Limit = (request: FastifyRequest, reply: FastifyReply) => Promise<void>;

export interface Limits {
  /** This counts under the request's `rateKey`. */
  readonly perCaller: Limit;
  readonly anonymous: Limit;
}

/** Bounds the rate from each address and the bodies in memory, and returns the limits that routes apply themselves. */
export async function applyLimits(app: FastifyInstance, { limits }: HubConfig): Promise<Limits> {
  await app.register(rateLimit, { global: false, cache: MAX_COUNTED_CALLERS });
  const limit = (name: keyof typeof limits, keyGenerator: (request: FastifyRequest) => string): Limit => {
    const count = app.createRateLimit({ max: limits[name], timeWindow: 60_000, keyGenerator });
    return async (request, reply) => {
      const result = await count(request);
      if (result.isAllowed || !result.isExceeded) return;
      reply.header("retry-after", result.ttlInSeconds);
      throw new HubFailure(
        "too_many",
        `That is past the limit of ${result.max} requests a minute (limits.${name}). Try again in ${result.ttlInSeconds} s.`,
      );
    };
  };
  app.addHook(
    "onRequest",
    limit("per_address", ({ ip }) => ip),
  );

  app.addContentTypeParser("application/json", { parseAs: "buffer" }, async (_: FastifyRequest, body: Buffer) => {
    if (exceedsJsonLimits(body))
      throw new HubFailure(
        "too_large",
        `The body is past the limit of ${MAX_DEPTH} levels of nesting or ${MAX_VALUES} values.`,
      );
    const value: unknown = body.length === 0 ? null : attempt(() => JSON.parse(body.toString()));
    if (value === undefined)
      throw new HubFailure("invalid", "The body is not valid JSON. /openapi.json describes the API.");
    return value;
  });

  let held = 0;
  app.addHook("preParsing", async ({ method, headers, routeOptions }, reply) => {
    const declared = Number(headers["content-length"] ?? (headers["transfer-encoding"] ? routeOptions.bodyLimit : 0));
    if (method === "GET" || declared <= SMALL_BODY_BYTES || declared > routeOptions.bodyLimit) return;
    if (held + declared > MAX_LARGE_BYTES)
      throw new HubFailure("unavailable", "The hub is busy with other large requests. Try again shortly.");
    held += declared;
    reply.raw.once("close", () => {
      held -= declared;
    });
  });
  return { perCaller: limit("per_caller", ({ rateKey }) => rateKey), anonymous: limit("anonymous", ({ ip }) => ip) };
}
