import * as z from "zod";
import { count } from "../values.ts";
import { ADMIN, byId, done, EVERYONE, instant, paging, READERS, ROLES, type Route, total, word } from "./route.ts";

const MAX_LIFE_SECS = 10 * 366 * 86_400;
const lifeSecs = count.min(1).max(MAX_LIFE_SECS);
const label = word.default("");

const token = z.object({
  id: z.string(),
  kind: z.enum(["enrolment", "api"]),
  label: z.string(),
  role: z.enum(ROLES).nullable(),
  team: z.string().nullable(),
  usesLeft: count.nullable(),
  state: z.enum(["ok", "used_up", "expired", "revoked"]),
  madeBy: z.string(),
  createdAt: instant,
  expiresAt: instant.nullable(),
});

const issued = z.object({
  id: z.string(),
  token: z.string().describe("It is shown only now"),
  expiresAt: instant.nullable(),
});

export const ACCESS_ROUTES = {
  "GET /api/me": {
    summary: "Say who is calling, and which hub this is",
    roles: EVERYONE,
    reply: z.object({
      person: z.object({ id: z.string(), name: z.string(), email: z.string().nullable() }),
      role: z.enum(ROLES),
      hub: z.object({
        url: z.string(),
        version: z.string(),
        signIn: z.boolean().describe("Whether an identity provider is configured"),
        generated: z.boolean().describe("Whether this is a demo, whose fleet is generated"),
        keys: z.array(z.string()).describe("For [hub] keys"),
        witnessKeys: z.array(z.string()),
        logKey: z.string(),
        rootFingerprints: z.array(z.string()),
      }),
    }),
  },
  "POST /api/signout": { summary: "End the browser's session", roles: EVERYONE, reply: done },
  "GET /api/tokens": {
    summary: "List tokens, newest first",
    roles: READERS,
    query: z.object({ kind: token.shape.kind.optional(), ...paging }),
    reply: z.object({ tokens: z.array(token), total }),
  },
  "POST /api/tokens/enrolment": {
    summary: "Make a token with which machines enrol",
    roles: ADMIN,
    body: z.strictObject({
      team: word.optional(),
      uses: count.min(1).max(1_000_000).default(1),
      lifeSecs: lifeSecs.default(7 * 86_400),
      label,
    }),
    reply: issued,
  },
  "POST /api/tokens/api": {
    summary: "Make a token for this API. It acts for its maker, with at most their role",
    roles: ADMIN,
    body: z.strictObject({ role: z.enum(ROLES), lifeSecs: lifeSecs.optional(), label }),
    reply: issued,
  },
  "POST /api/tokens/:id/revoke": { summary: "End a token", roles: ADMIN, params: byId, reply: done },
} as const satisfies Record<string, Route>;
