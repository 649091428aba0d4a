import * as z from "zod";

const text = z.string();
const count = z.number();

/** `by` is a person's opaque id, and `token` that of the API token which acted for them. Names could never be erased. */
const actor = { by: text.optional(), token: text.optional() };

/** This table lists the kinds of entry in a hub's own log, besides its genesis. The log is a trail in format 1. */
export const HUB_ENTRY_SCHEMAS = {
  hub_install: z.strictObject({
    ...actor,
    action: z.enum([
      "enrolled",
      "revoked",
      "cleared",
      "taken_over",
      "trail_reset",
      "forked",
      "rolled_back",
      "recovered",
    ]),
    install: text,
    team: text.optional(),
    reason: text.optional(),
  }),
  hub_person: z.strictObject({ ...actor, action: z.enum(["signed_in", "revoked", "cleared", "erased"]), person: text }),
  hub_token: z.strictObject({
    ...actor,
    action: z.enum(["issued", "revoked"]),
    id: text,
    use: z.enum(["enrolment", "api", "link"]),
    role: text.optional(),
    team: text.optional(),
    uses: count.optional(),
    expires: text.optional(),
  }),
  hub_policy: z.strictObject({
    ...actor,
    action: z.enum(["published", "widened", "halted", "recovered"]),
    version: count,
    checksum: text,
    percent: count,
  }),
  hub_exception: z.strictObject({
    ...actor,
    action: z.enum(["asked", "approved", "rejected"]),
    id: text,
    install: text,
    rule: text.optional(),
    secs: count.optional(),
    usd: count.optional(),
  }),
  hub_export: z.strictObject({
    ...actor,
    what: z.enum(["trail", "log", "evidence"]),
    install: text.optional(),
    trail: count.optional(),
    /** Evidence has a period, and this many installs' trails. */
    from: text.optional(),
    to: text.optional(),
    trails: count.optional(),
  }),
  hub_database: z.strictObject({ action: z.enum(["restored", "moved"]), reason: text.optional() }),
};

type Schemas = typeof HUB_ENTRY_SCHEMAS;

export type HubEntry = { [Kind in keyof Schemas]: { readonly kind: Kind } & z.output<Schemas[Kind]> }[keyof Schemas];

export type Actor = z.output<z.ZodObject<typeof actor>>;
