import type { FastifyInstance, FastifyReply } from "fastify";
import * as z from "zod";
import { HubFailure } from "../failure.ts";
import type { Hub } from "../hub.ts";
import { followLink, openSession, SESSION_SECS } from "../people/callers.ts";
import { type Attempt, IdentityProvider } from "../people/oidc.ts";
import { signIn } from "../people/people.ts";
import { readCookie, setCookie } from "./access.ts";
import type { Limits } from "./limits.ts";
import { pageOptions } from "./pages.ts";

const ATTEMPT_SECS = 10 * 60;
const CALLBACK = "/signin/callback";

const startQuery = z.object({ next: z.string().max(2000).default("/") });
const linkQuery = z.object({ token: z.string().max(200).default("") });

export function addSignIn(app: FastifyInstance, hub: Hub, limits: Limits): void {
  const { oidc, url } = hub.config;
  const provider = oidc && new IdentityProvider(oidc, url + CALLBACK);
  const configured = (): IdentityProvider => {
    if (hub.generated)
      throw new HubFailure(
        "conflict",
        "A demo has no identity provider. Open one of the links that `garrison hub demo` printed.",
      );
    if (provider) return provider;
    throw new HubFailure(
      "conflict",
      "This hub has no identity provider. Add [oidc] to its hub.toml, or run `garrison hub admin-link` on its machine.",
    );
  };
  const enter = async (reply: FastifyReply, person: string, next: string): Promise<FastifyReply> => {
    setCookie(hub, reply, "session", await openSession(hub, person), SESSION_SECS);
    // The browser is only ever sent on within the hub.
    const target = URL.canParse(next, url) ? new URL(next, url) : undefined;
    return reply.redirect(target?.origin === url ? target.href : `${url}/`, 303);
  };

  app.get<{ Querystring: z.output<typeof startQuery> }>("/signin", pageOptions(startQuery), async (request, reply) => {
    await limits.anonymous(request, reply);
    const begun = await configured().begin();
    const kept = { ...begun.attempt, next: request.query.next, ends: hub.clock() + ATTEMPT_SECS * 1000 };
    setCookie(hub, reply, "signin", hub.keys.stamp("signin", kept), ATTEMPT_SECS);
    return reply.redirect(begun.url, 303);
  });

  app.get(CALLBACK, pageOptions(), async (request, reply) => {
    const kept = hub.keys.unstamp<Attempt & { next: string; ends: number }>(
      "signin",
      readCookie(hub, request, "signin"),
    );
    if (!kept || kept.ends <= hub.clock())
      throw new HubFailure(
        "forbidden",
        "This sign-in began in another browser, or more than ten minutes ago. Open your link again.",
      );
    setCookie(hub, reply, "signin", "", 0);
    const person = await signIn(hub, await configured().finish(new URL(request.url, url).search, kept));
    return enter(reply, person.id, kept.next);
  });

  app.get<{ Querystring: z.output<typeof linkQuery> }>(
    "/signin/link",
    pageOptions(linkQuery),
    async (request, reply) => {
      await limits.anonymous(request, reply);
      return enter(reply, await followLink(hub, request.query.token), "/");
    },
  );
}
