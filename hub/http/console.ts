import { hash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import type { FastifyInstance } from "fastify";
import { CONSOLE_PAGES } from "../../protocol/hub/console.ts";
import { pageOptions } from "./pages.ts";

const ASSETS = {
  "main.js": "text/javascript; charset=utf-8",
  "main.css": "text/css; charset=utf-8",
  "icon.svg": "image/svg+xml",
};

const TAKES_GZIP = /\bgzip\b(?!\s*;\s*q=0(\.0*)?\s*(,|$))/i;

/** Serves the built console. Its files hold no data, so they are public; all that it shows comes from the API. */
export function addConsole(app: FastifyInstance, folder: string): void {
  const document = readFileSync(join(folder, "index.html"));
  for (const path of CONSOLE_PAGES)
    app.get(path, pageOptions(), (_, reply) => reply.type("text/html; charset=utf-8").send(document));

  for (const [name, type] of Object.entries(ASSETS)) {
    const content = readFileSync(join(folder, name));
    const gzipped = gzipSync(content);
    // The tag is weak, since it stands for both encodings.
    const etag = `W/"${hash("sha256", content)}"`;
    app.get(`/console/${name}`, pageOptions(), ({ headers }, reply) => {
      reply.headers({ etag, "cache-control": "no-cache", vary: "accept-encoding" });
      if (headers["if-none-match"] === etag) return reply.status(304).send();
      if (!TAKES_GZIP.test(headers["accept-encoding"] ?? "")) return reply.type(type).send(content);
      return reply.type(type).header("content-encoding", "gzip").send(gzipped);
    });
  }
}
