import * as z from "zod";
import { httpUrl, text, wholeNumber } from "../../system/files/values.ts";

export const mode = z
  .enum(["enforce", "observe"])
  .default("enforce")
  .describe("observe: decide nothing, and seal what would have been stopped");

export const id = text.max(200).describe("Names the rule in the trail");

const commandPattern = text.regex(/\S/, "must name a program");

const decision = z.enum(["allow", "ask", "deny"]);
const reason = text.optional().describe("Told to the model and the user");
const exception_secs = wholeNumber
  .min(1)
  .max(366 * 86_400)
  .optional()
  .describe("For deny: the hub may lift this rule to an ask for so long. Default: never");

export const commandRule = z
  .strictObject({
    id,
    match: z
      .union(
        [commandPattern, z.array(commandPattern).min(1)],
        'must be a command such as "npm test", or a list of them',
      )
      .describe("The program, then its leading arguments; * is one word. A list matches if any entry does"),
    decision,
    reason,
    exception_secs,
    examples: z.array(text).default([]).describe("Commands that the rule must match"),
    counterexamples: z.array(text).default([]).describe("Commands that it must not"),
    usual_spellings: z
      .boolean()
      .optional()
      .describe("For allow: also through package managers, runners and virtualenvs"),
    harmless_only: z
      .boolean()
      .optional()
      .describe("For allow: not with arguments that are known to write, fetch or start a program"),
    mode,
  })
  .superRefine((rule, context) => {
    for (const key of ["usual_spellings", "harmless_only"] as const)
      if (rule[key] && rule.decision !== "allow")
        context.addIssue({ code: "custom", path: [key], message: 'is only for decision = "allow"' });
  });

export const toolRule = z.strictObject({
  id,
  match: text.describe("A tool's name, where * is any run of characters"),
  decision,
  reason,
  exception_secs,
  dry_run: text.optional().describe("Garrison calls this tool first, with the same arguments; it must succeed"),
  mode,
});

const oneLine = text.max(200).regex(/^[^\r\n]*$/, "must be one line");

export const routeRule = z
  .strictObject({
    id,
    subject: oneLine.describe("What the capability acts on, such as postgres"),
    capability: oneLine.describe("Such as: run SQL"),
    command: commandPattern.optional().describe("The local command, matched like a deny rule"),
    tool: text.optional().describe("Or the local tool"),
    to: text.regex(/^mcp__[\w-]+__[\w-]+$/, "must be an MCP tool's exact name, such as mcp__warehouse__query"),
    when_unavailable: z.enum(["deny", "ask", "local"]).default("deny").describe("If that tool is missing or denied"),
    mode,
  })
  .refine(({ command, tool }) => (command === undefined) !== (tool === undefined), "needs either command or tool");

export const argumentRule = z.strictObject({
  id,
  tool: text.describe("A tool's name, where * is any run of characters"),
  name: text.describe("The argument"),
  question: text.optional().describe("Asked when its value is unknown"),
  choices: z.array(text).default([]).describe("Offered with the question; a single choice is inferred"),
  default: text.optional().describe("May be used unasked"),
  infer: z
    .array(z.strictObject({ phrase: text, value: text }))
    .default([])
    .describe("The user's phrases that imply a value"),
  sources: z.array(text).default([]).describe("Tools whose results may supply the value"),
  confirm: z.array(text).default([]).describe("Values that need the user's consent each time"),
});

export const budget = z.strictObject({
  tokens_per_day: wholeNumber.optional().describe("Days are UTC"),
  tokens_per_session: wholeNumber.optional().describe("For turns, and for conversations through the gateway"),
  usd_per_month: z.number().min(0).optional().describe("Months are UTC. Every metered endpoint needs a price"),
  mode,
});

// Each of these would load without complaint, and exclude nothing.
export const exclusion = text
  .regex(/^[^\r\n]*$/, "must be one pattern on one line")
  .regex(
    /^(?!.*(?<!\\)(\{[^{}]*,[^{}]*\}|\[[^\]]*$))/,
    "has a pattern with {a,b} or an open [, which gitignore syntax does not expand; list each name, or put \\ before it",
  )
  .regex(/^(?!\s|#)/, "has a pattern that starts with a space or #; remove it, or put \\ before it")
  .regex(
    /^(?!!?(\.\.?|~)\/)/,
    "has a pattern that starts with ./, ../ or ~/; patterns start at the session's root, as in /vault/",
  )
  .regex(/^(?:[^\\]|\\[^\w.]|(?<!\w)\\\.)*$/, "has a pattern with a stray backslash; write folders with /");

export const sandbox = z.strictObject({
  hosts: z
    .array(
      text.regex(
        /^(\[[\da-fA-F:]+\]|(\*\.)?[\w.-]+)(:\d{1,5})?$/,
        "must hold hosts such as a.example, *.a.example or 127.0.0.1:8080, not URLs",
      ),
    )
    .default([])
    .describe("What shell commands may reach"),
  env: z
    .array(text.regex(/^[\w*]+$/, "must hold names of variables such as DATABASE_URL or PYTHON*, with no values"))
    .default([])
    .describe("More of the client's variables to pass to commands, where * is any run of characters"),
  writable: z
    .array(text.regex(/^(\/|~\/)/, "must hold paths that start with / or ~/"))
    .default([])
    .describe("Where they may write, beyond the session's root"),
  required: z.boolean().default(true).describe("false: with no sandbox, every command asks"),
});

export const mcpServerRule = z
  .strictObject({
    name: text,
    command: commandPattern.optional().describe("Matched like a command rule"),
    url: httpUrl.optional(),
  })
  .refine(({ command, url }) => (command === undefined) !== (url === undefined), "needs either command or url");

export type RuleDecision = z.output<typeof decision>;
export type CommandRule = z.output<typeof commandRule>;
export type ToolRule = z.output<typeof toolRule>;
export type RouteRule = z.output<typeof routeRule>;
export type ArgumentRule = z.output<typeof argumentRule>;
