import { parse, serialize } from "cookie";
import type { FastifyReply, FastifyRequest } from "fastify";
import type { Role } from "../../protocol/hub/api/route.ts";
import { HubFailure } from "../failure.ts";
import type { Hub } from "../hub.ts";
import { authenticate, type Caller } from "../people/callers.ts";

/** A route is for anyone, for installs that sign their requests, or for these roles. */
export type Access = "public" | "install" | readonly Role[];

declare module "fastify" {
  interface FastifyContextConfig {
    readonly access?: Access;
    /** A person reads this route in a browser. */
    readonly page?: boolean;
  }
  interface FastifyRequest {
    caller: Caller;
    /** This is what the rate of a caller or an install is counted under. */
    rateKey: string;
  }
}

type CookieName = "session" | "signin";

/** Under https, the prefix keeps a neighbouring host from setting the cookie. */
function fullName({ config }: Hub, name: CookieName): string {
  return `${config.url.startsWith("https:") ? "__Host-" : ""}garrison_${name}`;
}

export function readCookie(hub: Hub, request: FastifyRequest, name: CookieName): string | undefined {
  return parse(request.headers.cookie ?? "")[fullName(hub, name)];
}

export function setCookie(hub: Hub, reply: FastifyReply, name: CookieName, value: string, maxAge: number): void {
  const secure = hub.config.url.startsWith("https:");
  reply.header(
    "set-cookie",
    serialize(fullName(hub, name), value, { httpOnly: true, sameSite: "lax", path: "/", secure, maxAge }),
  );
}

/** Refuses what a page of another site made the browser send. Only a change has to prove where it came from. */
export function refuseOtherSites({ config }: Hub, { method, headers }: FastifyRequest): void {
  const site = headers["sec-fetch-site"] ?? "none";
  const origin = headers.origin ?? (method === "GET" ? config.url : undefined);
  if (origin !== config.url || (site !== "same-origin" && site !== "none"))
    throw new HubFailure(
      "forbidden",
      `This request came from another site. Open ${config.url} itself, and try again there.`,
    );
}

/** Returns who is calling, if they have one of the roles. */
export async function authorise(hub: Hub, request: FastifyRequest, roles: readonly Role[]): Promise<Caller> {
  const { authorization } = request.headers;
  const session = readCookie(hub, request, "session");
  if (authorization === undefined && session !== undefined) refuseOtherSites(hub, request);
  const caller =
    authorization === undefined
      ? await authenticate(hub, "session", session)
      : await authenticate(hub, "api", /^Bearer +(\S+)$/i.exec(authorization)?.[1]);
  if (roles.includes(caller.role)) return caller;
  throw new HubFailure(
    "forbidden",
    `That needs the role ${roles.join(" or ")}, and yours is ${caller.role}. Ask an admin.`,
  );
}
