import * as z from "zod";
import { EXCEPTION_STATES } from "../grant.ts";
import { count } from "../values.ts";
import { ADMIN, byId, EVERYONE, instant, paging, READERS, type Route, total, word } from "./route.ts";

const percent = count.min(1).max(100);

const published = z.object({
  name: z.string(),
  version: count,
  checksum: z.string(),
  percent: count.describe("The share of installs that it goes to"),
  halted: z.boolean(),
  expires: instant,
  publishedAt: instant,
  publishedBy: z.string().nullable(),
});

const exception = z.object({
  id: z.string(),
  install: z.string(),
  host: z.string(),
  person: z.string().nullable(),
  personId: z.string().nullable(),
  team: z.string().nullable(),
  rule: z.string().nullable(),
  secs: count.nullable(),
  usd: z.number().nullable(),
  reason: z.string(),
  state: z.enum(EXCEPTION_STATES),
  askedAt: instant,
  decidedAt: instant.nullable(),
  decidedBy: z.string().nullable(),
  expires: instant.nullable(),
});

export const POLICY_ROUTES = {
  "GET /api/policies": {
    summary: "List the published policies, newest first, with how many installs have sealed each version",
    roles: READERS,
    query: z.object(paging),
    reply: z.object({
      policies: z.array(published),
      total,
      spread: z.array(z.object({ version: count.nullable(), installs: count })),
      teams: z.array(z.string()).describe("Those of the newest policy"),
    }),
  },
  "GET /api/policies/:version": {
    summary: "Give a published policy's text and bundle",
    roles: READERS,
    params: z.object({ version: z.coerce.number<number>().int().min(0) }),
    reply: published.extend({ text: z.string(), bundle: z.string() }),
  },
  "POST /api/policies": {
    summary: "Publish a bundle that a root key signed",
    roles: ADMIN,
    body: z.strictObject({ bundle: z.string(), percent: percent.default(100) }),
    reply: published.extend({ warnings: z.array(z.string()) }),
  },
  "POST /api/rollout": {
    summary: "Widen, resume or halt the newest policy's rollout",
    roles: ADMIN,
    body: z.union([z.strictObject({ percent }), z.strictObject({ halt: z.literal(true) })]),
    reply: published,
  },
  "GET /api/exceptions": {
    summary: "List requests for exceptions, newest first",
    roles: EVERYONE,
    query: z.object({ state: z.enum(EXCEPTION_STATES).optional(), install: word.optional(), ...paging }),
    reply: z.object({ exceptions: z.array(exception), total }),
  },
  "POST /api/exceptions/:id/approve": {
    summary: "Approve a request from someone else's install",
    roles: ADMIN,
    params: byId,
    reply: exception,
  },
  "POST /api/exceptions/:id/reject": {
    summary: "Reject a request, or end an exception that is in force",
    roles: ADMIN,
    params: byId,
    reply: exception,
  },
} as const satisfies Record<string, Route>;
