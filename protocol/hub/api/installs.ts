import * as z from "zod";
import { SEAT_STATES } from "../grant.ts";
import { count } from "../values.ts";
import { ADMIN, byId, done, EVERYONE, instant, order, paging, READERS, type Route, total, word } from "./route.ts";

export const INSTALL_STATES = ["ok", "pending", "silent", "revoked", "forked", "rolled_back"] as const;
export type InstallState = (typeof INSTALL_STATES)[number];

/** The trails of the hub's own log have this in place of an install's id. */
export const HUB_LOG = "hub";

/** A trail's download carries its checkpoint in this header, in base64. */
export const CHECKPOINT_HEADER = "x-garrison-checkpoint";

const install = z.object({
  id: z.string().describe("It follows from the install's key"),
  claimedId: z.string().describe("The id that the install gives itself, which differs once it has changed its key"),
  host: z.string(),
  person: z.string().nullable().describe("The person's email address, or else their name. Null for a machine"),
  personId: z.string().nullable(),
  team: z.string().nullable(),
  state: z.enum(INSTALL_STATES),
  seat: z.enum(SEAT_STATES).describe("As of the last sync"),
  version: z.string().describe("Of Garrison"),
  policyVersion: count.nullable().describe("The version that the install sealed"),
  enrolledAt: instant,
  lastSeen: instant,
});

const trail = z.object({
  number: count,
  key: z.string().describe("The verifier key"),
  entries: count,
  signed: count.describe("How many entries the stored checkpoint covers"),
  missing: count.describe("How many entries were signed, but never sent before the trail was reset"),
});

const person = z.object({
  id: z.string(),
  name: z.string(),
  email: z.string().nullable(),
  groups: z.array(z.string()),
  role: z.string(),
  state: z.enum(["ok", "lapsed", "revoked"]),
  installs: count,
  signedInAt: instant.nullable(),
});

export const INSTALL_ROUTES = {
  "GET /api/installs": {
    summary: "List installs",
    roles: EVERYONE,
    query: z.object({
      q: word.optional().describe("Part of an id, a host, a team, or a person's name or address"),
      state: z.enum(INSTALL_STATES).optional(),
      team: word.optional(),
      person: word.optional().describe("A person's id"),
      policyVersion: z
        .union([z.literal("none"), z.coerce.number<number>().int().min(0)])
        .optional()
        .describe("As in a policy's spread, a revoked install counts only if `state` asks for it"),
      sort: z.enum(["id", "host", "person", "team", "state", "version", "policyVersion", "lastSeen"]).default("id"),
      order,
      ...paging,
    }),
    reply: z.object({ installs: z.array(install), total }),
  },
  "GET /api/installs/:id": {
    summary: "Describe an install",
    roles: EVERYONE,
    params: byId,
    reply: install.extend({
      trails: z.array(trail),
      flag: z
        .object({ state: z.string(), reason: z.string(), at: instant, proof: z.array(z.string()) })
        .nullable()
        .describe("The proof holds the signed checkpoints that disagree, with the first entry that did not fit"),
      lease: z.object({ team: z.string(), month: z.string(), ceilingUsd: z.number(), usedUsd: z.number() }).nullable(),
    }),
  },
  "POST /api/installs/:id/revoke": {
    summary: "Stop an install's work",
    roles: ADMIN,
    params: byId,
    reply: z.object({ revoked: z.array(z.string()) }),
  },
  "POST /api/installs/:id/clear": {
    summary: "Take back an install's revocation, and its mark as forked or rolled back",
    roles: ADMIN,
    params: byId,
    reply: done,
  },
  "GET /api/trails/:id": {
    summary: `List an install's trails, or with the id "${HUB_LOG}" those of the hub's own log`,
    roles: EVERYONE,
    params: byId,
    reply: z.object({ trails: z.array(trail), witnessKeys: z.array(z.string()) }),
  },
  "GET /api/trails/:id/:number": {
    summary: `Export a trail, with its checkpoint in the header ${CHECKPOINT_HEADER}`,
    roles: EVERYONE,
    params: byId.extend({ number: z.coerce.number<number>().int().min(1) }),
    reply: "application/jsonl",
  },
  "GET /api/people": {
    summary: "List people",
    roles: READERS,
    query: z.object({
      q: word.optional().describe("An id, or part of a name or an address"),
      state: person.shape.state.optional(),
      sort: z.enum(["name", "email", "installs", "signedInAt"]).default("name"),
      order,
      ...paging,
    }),
    reply: z.object({ people: z.array(person), total }),
  },
  "GET /api/people/:id": { summary: "Describe a person", roles: EVERYONE, params: byId, reply: person },
  "POST /api/people/:id/revoke": {
    summary: "Stop the work of a person's installs, and end their sessions and API tokens",
    roles: ADMIN,
    params: z.object({ id: word.describe("The person's id or email address") }),
    reply: z.object({ person: z.string(), revoked: z.array(z.string()) }),
  },
  "POST /api/people/:id/clear": { summary: "Take back a person's revocation", roles: ADMIN, params: byId, reply: done },
  "POST /api/people/:id/erase": {
    summary: "Erase the name, address and groups of a person who was revoked",
    roles: ADMIN,
    params: byId,
    reply: done,
  },
} as const satisfies Record<string, Route>;
