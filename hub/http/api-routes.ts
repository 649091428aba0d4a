import { Readable } from "node:stream";
import type { FastifyInstance } from "fastify";
import * as z from "zod";
import { API, type RouteName } from "../../protocol/hub/api/index.ts";
import type { Route } from "../../protocol/hub/api/route.ts";
import { failureSchema } from "../../protocol/hub/calls.ts";
import type { Caller } from "../people/callers.ts";
import type { Download, Handlers } from "./handlers.ts";
import { LARGE_BODY_BYTES, SMALL_BODY_BYTES } from "./limits.ts";

export function addApiRoutes(app: FastifyInstance, handlers: Handlers): void {
  for (const [name, { summary, roles, params, query, body, reply }] of Object.entries<Route>(API)) {
    const [method = "", url = ""] = name.split(" ");
    const handle = handlers[name as RouteName] as (input: object, caller: Caller) => Promise<unknown>;
    const success = typeof reply === "string" ? { content: { [reply]: { schema: z.string() } } } : reply;
    app.route({
      method,
      url,
      config: { access: roles },
      bodyLimit: body instanceof z.ZodObject && "bundle" in body.shape ? LARGE_BODY_BYTES : SMALL_BODY_BYTES,
      schema: {
        summary,
        description: `For the roles ${roles.join(", ")}.`,
        ...(params && { params }),
        ...(query && { querystring: query }),
        ...(body && { body }),
        response: { 200: success, default: failureSchema },
      },
      handler: async (request, response) => {
        const result = await handle(
          { params: request.params, query: request.query, body: request.body },
          request.caller,
        );
        if (typeof reply !== "string") return result;
        const download = result as Download;
        return response
          .headers(download.headers ?? {})
          .type(reply)
          .send(Readable.from(download.body, { objectMode: false }));
      },
    });
  }
}
