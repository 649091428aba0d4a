import type { FastifyReply } from "fastify";
import { html, type Markup } from "../../system/html.ts";

export const STYLE_PATH = "/signin.css";

export const STYLE = `:root { color-scheme: light dark; font: 16px/1.5 system-ui, sans-serif; }
body { margin: 0; background: light-dark(#f6f7f9, #14171c); color: light-dark(#1a1f27, #e6e9ee); }
main { box-sizing: border-box; width: min(30rem, 100% - 2rem); margin: 12vh auto 0; padding: 2rem; border-radius: 12px;
  background: light-dark(#fff, #1c2027); border: 1px solid light-dark(#dde1e7, #303641); overflow-wrap: anywhere; }
h1 { margin: 0 0 1rem; font-size: 1.35rem; }
a { color: light-dark(#1f56c9, #8db1ff); }
label { display: block; margin-bottom: 0.25rem; }
input, .code { box-sizing: border-box; width: 100%; padding: 0.5rem; font: 600 1.6rem ui-monospace, monospace; letter-spacing: 0.1em; text-align: center; }
button { width: 100%; margin-top: 1rem; padding: 0.7rem; border: 0; border-radius: 8px; background: #1f56c9; color: #fff; font: inherit; font-weight: 600; cursor: pointer; }
:focus-visible { outline: 2px solid light-dark(#1f56c9, #8db1ff); outline-offset: 2px; }
.brand { margin: 0 0 0.25rem; color: light-dark(#566070, #a3adbb); font-size: 0.85rem; font-weight: 600; }
`;

/** Sends one of the few pages that the hub writes itself, for signing in and enrolling. */
export function sendPage(reply: FastifyReply, title: string, content: Markup): FastifyReply {
  const page = html`<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title} · Garrison</title><link rel="stylesheet" href="${STYLE_PATH}"></head>
<body><main><p class="brand">Garrison hub</p><h1>${title}</h1>${content}</main></body></html>`;
  return reply.type("text/html; charset=utf-8").send(page.text);
}

/** Renders a message, with what it has between backticks as code. */
export function sentence(message: string): Markup {
  return html`<p>${message.split("`").map((part, index) => (index % 2 === 1 ? html`<code>${part}</code>` : part))}</p>`;
}
