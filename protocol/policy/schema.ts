import * as z from "zod";
import { httpUrl, instant, text, wholeNumber } from "../../system/files/values.ts";
import { commitmentSchema, refuseRepeatedIds } from "../directive/schema.ts";
import { keyText } from "../hub/signed.ts";
import { hubUrl } from "../hub/url.ts";
import { regexProblem } from "../secrets/custom.ts";
import {
  argumentRule,
  budget,
  commandRule,
  exclusion,
  mcpServerRule,
  mode,
  routeRule,
  sandbox,
  toolRule,
} from "./rule-schemas.ts";
import { referenceProblems } from "./scopes/references.ts";
import { exception, repository, team } from "./scopes/schemas.ts";

export const versionNumber = z.string().regex(/^\d+\.\d+\.\d+$/, 'must be a version such as "0.1.0"');

const endpoint = z.strictObject({
  id: text.max(200).optional().describe("Names it for teams and repositories"),
  default: z.boolean().default(true).describe("false: only for a team that lists it"),
  base_url: httpUrl.describe("Must equal the provider's base_url, as a parsed URL"),
  models: z.array(text).optional().describe("Model names, where * is any run of characters. Default: any"),
  usd_per_million: z
    .strictObject({
      input: z.number().min(0),
      output: z.number().min(0),
      cache_read: z.number().min(0).optional().describe("Default: the input price"),
      cache_write: z.number().min(0).optional().describe("Default: the input price"),
    })
    .optional()
    .describe("Dollars for a million tokens"),
  provider_tools: z
    .array(text)
    .default([])
    .describe("Tools that the provider itself may run, where * is any run of characters"),
  metered: z.boolean().default(true).describe("false: outside every budget"),
});

const seat = z.strictObject({
  install: text.describe("The id that `garrison enrol` prints"),
  team: text.optional().describe("The name of one of [[teams]]"),
  owner: z.string().max(4096).optional().describe("Any label"),
  expires: instant.optional(),
  revoked: z.boolean().default(false),
});

const secretPattern = z.strictObject({
  id: z
    .string()
    .regex(/^[a-z][a-z0-9-]{0,31}$/, "must be up to 32 lower-case letters, digits and hyphens, such as acme-token")
    .describe("Names the secret in its placeholder and in the trail"),
  regex: z
    .string()
    .max(1000, { abort: true })
    .superRefine((regex, context) => {
      const message = regexProblem(regex);
      if (message !== undefined) context.addIssue({ code: "custom", message });
    })
    .describe("In RE2's syntax. A group named secret narrows what is redacted"),
  examples: z.array(text).default([]).describe("Made-up texts in which `policy check` must find a match"),
  counterexamples: z.array(text).default([]).describe("Texts in which it must find none"),
});

const content = z.strictObject({
  exclude: z.array(exclusion).default([]).describe("Files that never reach a model, in gitignore syntax"),
  copies: z
    .enum(["withhold", "allow"])
    .default("withhold")
    .describe("What to do with the text of an excluded file, wherever else it turns up"),
  secrets: z
    .enum(["redact", "refuse", "allow"])
    .default("redact")
    .describe("What to do with a secret in outgoing text"),
  patterns: z.array(secretPattern).max(32).default([]).describe("More formats of secrets to scan for"),
  images: z
    .enum(["allow", "refuse"])
    .default("allow")
    .describe("What to do with images and PDFs, which cannot be scanned"),
  mode,
});

const commitment = commitmentSchema.pick({ id: true, title: true, evidence: true }).extend({
  when_changed: z.array(exclusion).min(1).describe("It applies once a tool changes such a file, in gitignore syntax"),
});

const hub = z.strictObject({
  url: hubUrl.describe("The hub's address"),
  keys: z.array(keyText).min(1).max(16).describe("The keys that may sign grants, as `garrison hub init` prints them"),
  grant_secs: wholeNumber
    .min(1)
    .max(366 * 86_400)
    .default(259_200)
    .describe("How long an install works without the hub"),
  max_extra_usd: z
    .number()
    .min(0)
    .max(1e9)
    .default(0)
    .describe("The most that the hub may add to one install's month, from the pool"),
});

export const policySchema = z
  .strictObject({
    name: text.max(200).describe("An install that has held a bundle takes only bundles of that name"),
    version: wholeNumber.describe("A bundle with a lower version than the one held is rejected"),
    expires: instant.optional().describe("From this moment, all work is refused"),
    offline_grace_secs: wholeNumber
      .min(1)
      .default(259_200)
      .describe("How long a bundle holds unconfirmed by policy_url"),
    min_version: versionNumber.optional().describe("An older Garrison rejects this policy"),
    seats_required: z.boolean().default(false).describe("Whether an install needs a seat"),
    endpoints: z.array(endpoint).default([]).describe("Where work may go"),
    seats: z.array(seat).default([]),
    teams: z.array(team).default([]).describe("With any, work needs a seat"),
    repositories: z.array(repository).default([]).describe("They can only tighten, and all that match apply"),
    exceptions: z.array(exception).default([]).describe("Each lifts one deny to an ask"),
    budget: budget.prefault({}),
    content: content.prefault({}),
    commands: z.array(commandRule).default([]).describe("The strictest match wins; with none, a command asks"),
    tools: z.array(toolRule).default([]).describe("The strictest match wins"),
    routes: z.array(routeRule).default([]).describe("Capabilities that belong to an MCP tool"),
    local_routes: z.boolean().default(false).describe("Whether a session may switch the routes off"),
    arguments: z.array(argumentRule).default([]).describe("Arguments whose values may not be guessed"),
    commitments: z
      .array(commitment)
      .max(100)
      .superRefine(refuseRepeatedIds)
      .default([])
      .describe("What a turn owes once it changes certain files"),
    sandbox: sandbox.prefault({}),
    mcp_servers: z.array(mcpServerRule).default([]).describe("Under a bundle, only these servers are started"),
    gateway: z
      .strictObject({
        agents: z.array(text).optional().describe("What `garrison run` may start. Default: anything"),
        keys: z
          .boolean()
          .optional()
          .describe(
            "Whether other tools may have keys. Default: true, unless agents is set or a repository has endpoints",
          ),
      })
      .optional()
      .describe("Under a bundle, no other tool may use Garrison without this table"),
    hub: hub.optional().describe("With this, work needs a live grant from the hub, or a signed seat"),
    retention: z
      .strictObject({
        session_days: wholeNumber
          .min(1)
          .max(36_500)
          .optional()
          .describe("Erase a session this long after its last use. Default: kept"),
      })
      .prefault({}),
    shipping: z
      .strictObject({
        max_lag_secs: wholeNumber.min(1).optional().describe("Refuse work while an entry this old is unshipped"),
      })
      .prefault({}),
  })
  .superRefine((policy, context) => {
    for (const problem of referenceProblems(policy)) context.addIssue({ code: "custom", ...problem });
    if (policy.hub && policy.expires === undefined) {
      const message = "needs the policy to have expires, so that a hub cannot withhold updates for ever";
      context.addIssue({ code: "custom", path: ["hub"], message });
    }
    for (const [index, { pool }] of policy.teams.entries())
      if (pool && !policy.hub)
        context.addIssue({ code: "custom", path: ["teams", index, "pool"], message: "needs [hub], which lends it" });
    if (policy.budget.usd_per_month === undefined) return;
    for (const [index, { metered, usd_per_million }] of policy.endpoints.entries()) {
      if (!metered || usd_per_million) continue;
      const message = "is required, because usd_per_month caps dollars; give the prices, or set metered = false";
      context.addIssue({ code: "custom", path: ["endpoints", index, "usd_per_million"], message });
    }
  });

export type Policy = z.output<typeof policySchema>;
export type Endpoint = z.output<typeof endpoint>;
export type CommitmentRule = z.output<typeof commitment>;
export type SecretPattern = z.output<typeof secretPattern>;
export type Seat = z.output<typeof seat>;
export type Budget = z.output<typeof budget>;
