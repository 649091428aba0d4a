import * as z from "zod";
import { DISPOSITIONS } from "../directive/judge.ts";
import { HUB_ENTRY_SCHEMAS } from "../hub/log.ts";
import { DECISION_CODE, type Decision, GATE_NAMES, WORK_KINDS } from "../rpc/errors.ts";

/** This is an entry as a reader gets it. A trail may come from anywhere, so no field's type is to be assumed. */
export type Entry = Readonly<Record<string, unknown>>;

const text = z.string();
const count = z.number();
const texts = z.array(text).readonly();
const refusalDecision = z.enum(Object.keys(DECISION_CODE) as Decision[]);

/** Admission adds these to every entry about work. `policy` is the checksum of the policy that applied. */
const work = {
  session: text.nullable(),
  policy: text.nullable(),
  team: text.optional(),
  remote: text.optional(),
  /** These are the ids of the policy's [[repositories]] that applied. */
  repositories: texts.optional(),
};
const turn = { ...work, turn: text, repository: text, commit: text.nullable() };
const destination = { provider: text, endpoint: text.optional(), model: text.optional() };
/** These name a request through the gateway, and the tool that made it. */
const relayed = { request: text, agent: text };
const call = { ...work, turn: text, call: text, tool: text };

/**
 * This table lists every kind of entry that Garrison writes, with its fields. The writer's types, the filters'
 * vocabulary and the check of the docs all derive from this table.
 */
export const ENTRY_SCHEMAS = {
  genesis: z.strictObject({
    format: count,
    key: text,
    version: text,
    previous: z.strictObject({ key: text, size: count, root: text }).optional(),
    event: z.enum(["reset"]).optional(),
    reason: text.optional(),
    setAside: texts.optional(),
  }),
  refusal: z.strictObject({
    ...work,
    work: z.enum(WORK_KINDS),
    gate: z.enum(GATE_NAMES),
    decision: refusalDecision,
    rule: text.optional(),
    reason: text,
    promptBytes: count,
    agent: text.optional(),
  }),
  observed: z.strictObject({
    ...work,
    work: z.enum(WORK_KINDS),
    gate: z.enum(GATE_NAMES).optional(),
    decision: z.enum([...refusalDecision.options, "ask", "deny", "redirect"]),
    reason: text.optional(),
    rule: text,
    turn: text.optional(),
    call: text.optional(),
    tool: text.optional(),
  }),
  withheld: z.strictObject({
    ...work,
    turn: text.optional(),
    decision: z.enum(["content"]),
    what: z.enum(["attachment", "copy", "provider_tool"]),
    /** This is the excluded file that a copy came from, relative to its project. */
    source: text.optional(),
    rule: text,
    reason: text,
  }),
  index_incomplete: z.strictObject({ ...work, project: text, reason: text }),
  turn_started: z.strictObject({
    ...turn,
    ...destination,
    promptBytes: count.optional(),
    secrets: texts.optional(),
    resumed: z.boolean().optional(),
  }),
  turn: z.strictObject({
    ...turn,
    outcome: z.enum([
      "end_turn",
      "max_tokens",
      "max_turn_requests",
      "refusal",
      "refused",
      "cancelled",
      "failed",
      "abandoned",
    ]),
    ...destination,
    promptBytes: count,
    secrets: texts.optional(),
    tokens: count,
    inputTokens: count,
    outputTokens: count,
    cacheReadTokens: count.optional(),
    cacheWriteTokens: count.optional(),
    estimated: z.boolean(),
    usd: count,
    question: text.optional(),
    context: text.optional(),
  }),
  request: z.strictObject({
    ...work,
    ...relayed,
    ...destination,
    otherModels: texts.optional(),
    route: text,
    key: text,
    promptBytes: count,
    secrets: texts.optional(),
    loweredTo: count.optional(),
  }),
  request_result: z.strictObject({
    ...work,
    ...relayed,
    ...destination,
    outcome: z.enum(["ok", "failed", "cancelled", "refused"]),
    status: count.optional(),
    tokens: count,
    inputTokens: count,
    outputTokens: count,
    cacheReadTokens: count,
    cacheWriteTokens: count,
    estimated: z.boolean(),
    usd: count,
  }),
  spend: z.strictObject({
    work: z.enum(["completion"]),
    policy: text,
    team: work.team,
    remote: work.remote,
    repositories: work.repositories,
    endpoint: text,
    model: text,
    requests: count,
    /** These were tried, and failed with no charge. Their text may have left all the same. */
    unbilled: count.optional(),
    tokens: count,
    estimated: z.boolean(),
    usd: count,
    since: text,
    until: text,
    /** Every completion that began between these two times is in this entry or an earlier one. */
    countedFrom: text.optional(),
    countedTo: text.optional(),
  }),
  commit: z.strictObject({
    ...work,
    turn: text.optional(),
    agent: text,
    repository: text,
    commit: text,
    patchId: text.nullable(),
    /** A rebase or a cherry-pick made it from another commit, which may be anyone's. */
    replayed: z.boolean().optional(),
  }),
  erased: z.strictObject({
    what: z.enum(["session", "agent_state"]),
    by: z.enum(["user", "retention"]),
    session: text.optional(),
    turns: count.optional(),
    agent: text.optional(),
    files: count.optional(),
  }),
  gateway_key: z.strictObject({ action: z.enum(["issued", "revoked"]), key: text, agent: text }),
  run: z.strictObject({ ...work, agent: text, sandboxed: z.boolean(), hooked: z.boolean() }),
  // The exit code is null when `garrison run` itself was killed.
  run_result: z.strictObject({ ...work, agent: text, exitCode: count.nullable() }),
  host_refused: z.strictObject({ ...work, agent: text, host: text }),
  tool: z.strictObject({
    ...call,
    // Another agent's call has these two in place of a turn.
    turn: text.optional(),
    request: text.optional(),
    agent: text.optional(),
    // An `invalid` call could not be understood. A `held` one may run later, or with other arguments.
    decision: z.enum(["allow", "deny", "invalid", "redirect", "held", "unjudged", "ask"]),
    decidedBy: z.enum(["rule", "user", "grant", "default", "timeout", "disconnect", "unattended", "agent", "mode"]),
    rule: text.optional(),
    /** This exception made the call ask, where it would have been denied. */
    exception: text.optional(),
    /** This lists them all, for a call that needed more than one. */
    exceptions: texts.optional(),
    paths: texts.optional(),
    command: text.optional(),
    programs: texts.optional(),
    commandDigest: text.optional(),
    argumentBytes: count,
    to: text.optional(),
    origins: z.record(text, text).optional(),
  }),
  directive: z.strictObject({
    ...work,
    turn: text,
    outcome: z.enum(["honoured", "escalated", "dropped", "not_applicable"]),
    commitments: z.array(z.strictObject({ id: text, disposition: z.enum(DISPOSITIONS) })),
    revision: count,
  }),
  routes: z.strictObject({ ...work, action: z.enum(["local"]) }),
  tool_result: z.strictObject({
    ...call,
    outcome: z.enum(["ok", "failed", "cancelled"]),
    rule: text.optional(),
    exitCode: count.nullish(),
    resultBytes: count,
    ms: count,
  }),
  mcp_server: z.strictObject({ ...work, name: text, decision: z.enum(["deny"]), rule: text }),
  policy: z.strictObject({
    action: z.enum(["installed", "released", "rejected"]),
    via: text.optional(),
    signed: z.boolean().optional(),
    name: text.optional(),
    version: count.optional(),
    checksum: text.optional(),
    reason: text.optional(),
    fileSha256: text.optional(),
  }),
  hub: z.strictObject({
    /** The first grant of a hub is `enrolled`, and one with another seat, team, person or flag is `changed`. */
    action: z.enum(["enrolled", "changed"]),
    url: text,
    seat: z.enum(["ok", "pending", "lapsed", "revoked"]),
    team: text.optional(),
    /** This is the hub's opaque id of the person. */
    person: text.optional(),
    flag: z.enum(["forked", "rolled_back"]).optional(),
  }),
  exception: z.strictObject({
    action: z.enum(["requested", "granted"]),
    exception: text,
    rule: text.optional(),
    secs: count.optional(),
    usd: count.optional(),
  }),
  recovery: z.strictObject({
    event: z.enum(["torn_line", "outage", "checkpoint_lost", "new_database"]),
    file: text.optional(),
    bytes: count.optional(),
    sha256: text.optional(),
    cause: text.optional(),
    since: text.optional(),
    unsealedRefusals: count.optional(),
  }),
};

export type EntryKind = keyof typeof ENTRY_SCHEMAS;

export type FieldsOf<Kind extends EntryKind> = z.output<(typeof ENTRY_SCHEMAS)[Kind]>;

/** This is an entry before the chain adds its own fields. `happenedAt` is set on one that had to wait for the trail. */
export type NewEntry<Kinds extends EntryKind = EntryKind> = {
  [Kind in Kinds]: { readonly kind: Kind; readonly happenedAt?: string } & FieldsOf<Kind>;
}[Kinds];

type WorkEntryKind = { [Kind in EntryKind]: keyof typeof work extends keyof FieldsOf<Kind> ? Kind : never }[EntryKind];

/** This is an entry about work, before admission adds the session and the policy. */
export type WorkEntry<Kinds extends WorkEntryKind = WorkEntryKind> = {
  [Kind in Kinds]: { readonly kind: Kind } & Omit<FieldsOf<Kind>, keyof typeof work>;
}[Kinds];

/** Any entry may have these fields. */
export const COMMON_FIELDS: readonly string[] = ["seq", "time", "kind", "prev", "hash", "happenedAt"];

const ALL_SCHEMAS = { ...ENTRY_SCHEMAS, ...HUB_ENTRY_SCHEMAS };

/** This lists each kind's other fields. A filter that names anything else may be a typing error. */
export const KINDS: Readonly<Record<string, readonly string[]>> = Object.fromEntries(
  Object.entries(ALL_SCHEMAS).map(([kind, { shape }]) => [kind, Object.keys(shape)]),
);

/** Returns the values that Garrison writes in `field`, in any kind of entry, or nothing if they are no fixed set. */
export function knownValues(field: string): string[] | undefined {
  if (field === "kind") return Object.keys(ALL_SCHEMAS);
  const values = Object.values(ALL_SCHEMAS).flatMap(({ shape }) => {
    const schema = (shape as Record<string, z.ZodType | undefined>)[field];
    const inner = schema instanceof z.ZodOptional ? schema.unwrap() : schema;
    return inner instanceof z.ZodEnum ? inner.options.map(String) : [];
  });
  return values.length > 0 ? [...new Set(values)] : undefined;
}
