import * as z from "zod";
import { count, month } from "../values.ts";
import { INSTALL_STATES } from "./installs.ts";
import { day, EVERYONE, instant, limit, paging, READERS, type Route, total, word } from "./route.ts";

export const SPEND_GROUPS = ["team", "person", "repository", "agent", "model", "install", "day"] as const;

/** A period is whole days in UTC. It starts on the 1st of this month and ends today, unless it says otherwise. */
const period = { from: day.optional(), to: day.optional() };
const whose = { team: word.optional(), person: word.optional().describe("A person's id"), install: word.optional() };
const outcome = z.enum(["refused", "observed"]).describe("observed: a rule in observe mode would have stopped it");

const spendQuery = z.object({
  by: z.enum(SPEND_GROUPS).default("team"),
  ...period,
  ...whose,
  repository: word.optional(),
  agent: word.optional(),
  model: word.optional(),
});

const amounts = { usd: z.number(), tokens: count, requests: count };

const pool = z.object({
  team: z.string(),
  poolUsd: z.number(),
  sealedUsd: z.number().describe("Spend in the trails"),
  outstandingUsd: z.number().describe("Lent, and not yet in the trails"),
  freeUsd: z.number().describe("Not lent"),
  waitingFor: count.describe("After a restore, nothing is lent until these installs have reported"),
});

export const REPORT_ROUTES = {
  "GET /api/overview": {
    summary: "Say what needs attention",
    roles: READERS,
    reply: z.object({
      installs: z.record(z.enum(INSTALL_STATES), count).describe("How many are in each state"),
      waitingRequests: count,
      lowPools: z.array(pool).describe("Those with a fifth or less unspent, or that lend nothing after a restore"),
      policy: z
        .object({ version: count, percent: count, halted: z.boolean(), installs: count })
        .nullable()
        .describe("The newest, with how many installs hold it"),
      expiring: z
        .array(z.object({ version: count, expires: instant, installs: count }))
        .describe("The policies in use that end within 14 days"),
    }),
  },
  "GET /api/spend": {
    summary: "Add up the spend that installs have sealed, dearest first, or by day in order",
    roles: EVERYONE,
    query: spendQuery.extend(paging),
    reply: z.object({
      from: day,
      to: day,
      rows: z.array(z.object({ key: z.string().describe("Empty for none"), label: z.string(), ...amounts })),
      total,
      sum: z.object(amounts),
    }),
  },
  "GET /api/spend.csv": {
    summary: "Give every row of that spend as CSV",
    roles: EVERYONE,
    query: spendQuery,
    reply: "text/csv; charset=utf-8",
  },
  "GET /api/pools": {
    summary: "Say how each team's pool stands in a month",
    roles: READERS,
    query: z.object({ month: month.optional() }),
    reply: z.object({
      month,
      pools: z.array(pool),
    }),
  },
  "GET /api/loans": {
    summary: "Say what each install has of a team's pool in a month, with the most that is not reported first",
    roles: READERS,
    query: z.object({ team: word, month: month.regex(/-(0[1-9]|1[0-2])$/).optional(), ...paging }),
    reply: z.object({
      month,
      loans: z.array(
        z.object({
          install: z.string(),
          host: z.string(),
          person: z.string().nullable(),
          personId: z.string().nullable(),
          state: z.enum(INSTALL_STATES),
          lastSeen: instant,
          lentUsd: z.number(),
          sealedUsd: z.number(),
          outstandingUsd: z.number().describe("Below zero if the install has spent more than it was lent"),
        }),
      ),
      total,
    }),
  },
  "GET /api/refusals": {
    summary: "Count refusals, and what rules in observe mode would have stopped",
    roles: EVERYONE,
    query: z.object({
      by: z.enum(["rule", "install", "day"]).default("rule"),
      ...period,
      ...whose,
      rule: word.optional(),
      ...paging,
    }),
    reply: z.object({
      from: day,
      to: day,
      rows: z.array(z.object({ key: z.string(), label: z.string(), refused: count, observed: count, installs: count })),
      total,
    }),
  },
  "GET /api/activity": {
    summary: "List entries, newest first. With install=hub, they are those of the hub's own log",
    roles: EVERYONE,
    query: z.object({
      ...period,
      ...whose,
      kind: word.optional(),
      outcome: z
        .enum([...outcome.options, "spent"])
        .optional()
        .describe("spent: it counts towards the report of spend"),
      rule: word.optional(),
      before: word
        .regex(/^\d{1,15}\.\w+\.\d{1,9}\.\d{1,15}$/)
        .optional()
        .describe("An earlier reply's next"),
      limit,
    }),
    reply: z.object({
      entries: z.array(
        z.object({
          install: z.string(),
          host: z.string().nullable(),
          person: z.string().nullable(),
          personId: z.string().nullable(),
          trail: count,
          time: z.string(),
          outcome: outcome.nullable(),
          entry: z.record(z.string(), z.unknown()).describe("As it was sealed. No field's type is to be assumed"),
        }),
      ),
      next: z.string().nullable(),
    }),
  },
  "GET /api/evidence": {
    summary: "Say what the evidence for a period holds",
    roles: READERS,
    query: z.object(period),
    reply: z.object({
      from: day,
      to: day,
      installs: count,
      flagged: count.describe("How many of those are marked as forked or rolled back"),
      trails: count,
      entries: count.describe("A trail comes whole, so this counts entries outside the period too"),
      policies: count,
      logEntries: count,
    }),
  },
  "GET /api/evidence.zip": {
    summary: "Download the evidence for a period, with the commands that verify it. The hub's log records this",
    roles: READERS,
    query: z.object(period),
    reply: "application/zip",
  },
  "GET /metrics": { summary: "Give metrics for Prometheus", roles: READERS, reply: "text/plain; version=0.0.4" },
} as const satisfies Record<string, Route>;
