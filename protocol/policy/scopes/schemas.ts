import * as z from "zod";
import { instant, text } from "../../../system/files/values.ts";
import { budget, commandRule, exclusion, id, toolRule } from "../rule-schemas.ts";

const addedExclusions = z
  .array(exclusion.regex(/^(?!!)/, "has a pattern that starts with !, but these patterns may only exclude more"))
  .default([])
  .describe("Added to [content] exclude");

export const team = z.strictObject({
  name: text.max(200).describe("Seats name their team by this"),
  groups: z
    .array(text)
    .default([])
    .describe("The identity provider's groups. The hub gives a person the first team that matches"),
  endpoints: z.array(text).optional().describe("Endpoints' ids. Default: all but those with default = false"),
  budget: budget
    .extend({ mode: z.enum(["enforce", "observe"]).optional() })
    .optional()
    .describe("For each install. It replaces the same keys of [budget]"),
  pool: z
    .strictObject({ usd_per_month: z.number().min(0).max(1e9).describe("Months are UTC") })
    .optional()
    .describe("For the team together. It needs [hub], and a price on each metered endpoint"),
  exclude: addedExclusions,
  commands: z.array(commandRule).default([]).describe("Added to [[commands]]"),
  tools: z.array(toolRule).default([]).describe("Added to [[tools]]"),
});

// A pattern in any other form would load without complaint, and match nothing.
const remotePattern = text.regex(
  /^(\*|(?!.*\.[gG][iI][tT]$)(\[[\da-fA-F:]+\]|[^\s/:@\\]+)(\/[^/:\\]*[^\s/:\\])+)$/,
  "must hold remotes as host/path, with no scheme, user, port, .git or last slash, such as git.example.com/payments/*",
);

const tightens = ({ decision }: { readonly decision: string }): boolean => decision !== "allow";
const ONLY_TIGHTENS = {
  path: ["decision"],
  message: 'must be "deny" or "ask": a developer controls the remote, so a repository\'s rules can only tighten',
};

export const repository = z.strictObject({
  id,
  match: z
    .union(
      [remotePattern, z.array(remotePattern).min(1)],
      'must be a remote such as "git.example.com/payments/*", or a list of them',
    )
    .describe("Git remotes as host/path, where * is any run of characters"),
  endpoints: z.array(text).optional().describe("Endpoints' ids. Only those that the team has too are approved"),
  exclude: addedExclusions,
  commands: z.array(commandRule.refine(tightens, ONLY_TIGHTENS)).default([]).describe("Added to [[commands]]"),
  tools: z.array(toolRule.refine(tightens, ONLY_TIGHTENS)).default([]).describe("Added to [[tools]]"),
});

export const exception = z
  .strictObject({
    id: id.describe("Names the exception in the trail"),
    rule: text.describe("The id of a command's or a tool's rule, whose deny becomes ask"),
    team: text.optional().describe("The team that it is for"),
    install: text.optional().describe("Or the install"),
    expires: instant,
    reason: text.optional().describe("Told to the user"),
  })
  .refine(({ team, install }) => (team === undefined) !== (install === undefined), "needs either team or install");

export type Team = z.output<typeof team>;
export type RepositoryRule = z.output<typeof repository>;
export type Exception = z.output<typeof exception>;

/** Returns an install's id as the daemon has it, however it was pasted. */
export function plainInstallId(written: string): string {
  return written.trim().toLowerCase();
}
