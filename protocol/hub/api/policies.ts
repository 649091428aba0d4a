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

const difference = z.object({
  from: count.nullable().describe("The version that it is compared with. Null for the first"),
  changes: z.array(z.object({ effect: z.enum(["loosens", "tightens", "other"]), text: z.string() })),
  hunks: z
    .array(z.object({ oldStart: count, newStart: count, lines: z.array(z.string()) }))
    .nullable()
    .describe("As in a unified diff. Null if the texts differ too much"),
});

const version = z.coerce.number<number>().int().min(0);

const newest = version
  .optional()
  .describe("The version that you take to be the newest. If another is, this is refused");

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
    params: z.object({ version }),
    reply: published.extend({ text: z.string(), bundle: z.string() }),
  },
  "GET /api/policies/:version/diff": {
    summary: "Say what a version loosens and tightens, and how its text differs",
    roles: READERS,
    params: z.object({ version }),
    query: z.object({ from: version.optional().describe("Default: the version before it") }),
    reply: difference,
  },
  "POST /api/policies/preview": {
    summary: "Check a bundle as publishing does, and compare it with the newest policy. Nothing is stored",
    roles: ADMIN,
    body: z.strictObject({ bundle: z.string() }),
    reply: published
      .pick({ name: true, version: true, checksum: true, expires: true })
      .extend({ warnings: z.array(z.string()), difference }),
  },
  "POST /api/policies": {
    summary: "Publish a bundle that a root key signed",
    roles: ADMIN,
    body: z.strictObject({ bundle: z.string(), percent: percent.default(100), newest }),
    reply: published.extend({ warnings: z.array(z.string()) }),
  },
  "POST /api/rollout": {
    summary: "Widen, resume or halt the newest policy's rollout",
    roles: ADMIN,
    body: z.union([z.strictObject({ percent, newest }), z.strictObject({ halt: z.literal(true), newest })]),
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
