import * as z from "zod";

const MAX_COMMITMENTS = 100;

const line = (most: number): z.ZodString =>
  z
    .string()
    .max(most)
    .regex(/\S/, "must not be blank")
    .regex(/^[^\r\n\0]*$/, "must be one line");

export const minutes = z.number().min(0).max(1_000_000);

const command = z.string().max(4096).regex(/\S/, "must name a program");
const changed = line(1024).regex(
  /^(?!\/|~\/|(.*\/)?\.\.(\/|$))[^\\]*$/,
  "must be a path from the session's root, with / between folders and no ..",
);

const evidenceSchema = z
  .strictObject({
    command: command.optional().describe("Must exit 0 after the last change to the files"),
    changed: changed.optional().describe("A file or folder that must change"),
  })
  .refine(
    (given) => (given.command === undefined) !== (given.changed === undefined),
    "needs either command or changed",
  );

export const commitmentSchema = z.strictObject({
  id: line(200).trim().describe("What the plan, the verdict and the trail call it"),
  title: z.string().max(1000).regex(/\S/, "must not be blank"),
  minutes: minutes.optional(),
  evidence: evidenceSchema.optional(),
  tradable: z.boolean().optional(),
});

export function refuseRepeatedIds(list: readonly { readonly id: string }[], context: z.RefinementCtx): void {
  for (const [index, { id }] of list.entries()) {
    if (list.findIndex((each) => each.id === id) === index) continue;
    context.addIssue({ code: "custom", path: [index, "id"], message: `repeats "${id}"; give each commitment its own` });
  }
}

export const directiveSchema = z.strictObject({
  commitments: z.array(commitmentSchema).max(MAX_COMMITMENTS).superRefine(refuseRepeatedIds),
  capacityMinutes: minutes.optional(),
});

export type Evidence = z.output<typeof evidenceSchema>;
export type Commitment = z.output<typeof commitmentSchema>;
export type Directive = z.output<typeof directiveSchema>;
