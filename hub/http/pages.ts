import type { FastifyReply } from "fastify";
import type * as z from "zod";
import { html, type Markup } from "../../system/html.ts";
import type { HubFailure } from "../failure.ts";

/** These options make a route a page for anyone's browser. Its failures are pages too. */
export function pageOptions(querystring?: z.ZodType): object {
  return { schema: { hide: true, ...(querystring && { querystring }) }, config: { access: "public", page: true } };
}

/** Sends one of the few pages that the hub writes itself, for signing in and enrolling. They look like the console. */
export function sendPage(reply: FastifyReply, title: string, content: Markup): FastifyReply {
  const page = html`<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title} · Garrison</title><link rel="icon" href="/console/icon.svg"><link rel="stylesheet" href="/console/main.css"></head>
<body><main class="alone card"><p class="brand"><img src="/console/icon.svg" alt="" width="24" height="24">Garrison</p>
<h1>${title}</h1>${content}</main></body></html>`;
  return reply.type("text/html; charset=utf-8").send(page.text);
}

const TO_CONSOLE = html`<a class="button" href="/">Go to the console</a>`;

/** Sends a failure's message, with what it has between backticks as code, and a way to go on. */
export function sendFailurePage(reply: FastifyReply, failure: HubFailure, next: Markup = TO_CONSOLE): FastifyReply {
  const parts = failure.message.split("`").map((part, index) => (index % 2 === 1 ? html`<code>${part}</code>` : part));
  return sendPage(reply.status(failure.status), "That did not work", html`<p>${parts}</p>${next}`);
}
