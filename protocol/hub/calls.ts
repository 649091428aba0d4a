import * as z from "zod";
import { keyText, signedSchema } from "./signed.ts";
import { count, microUsd, opaqueId, plainText } from "./values.ts";

/** One sync carries at most this many entries, and no more bytes of them than this unless it carries only one. */
export const MAX_SYNC_ENTRIES = 500;
export const MAX_SYNC_ENTRY_BYTES = 1024 * 1024;
/** The hub holds a `wait` for at most this long, which is less than proxies commonly allow. */
export const WAIT_SECS = 25;

/** Every request has these fields. It is posted to `/install/<op>` as a DSSE envelope, signed by `key`. */
const request = z.object({
  /** This is the hub's origin, so that one hub cannot pass a request on to another. */
  hub: z.string().max(2048),
  /** This is random. A sync keeps its id until a grant has answered it, even if the rest of it changes. */
  id: opaqueId,
  key: keyText,
  /** This is the token of the last grant, if the daemon has one. */
  token: z.string().max(4096).nullable(),
});

const machine = {
  /** This is the install's own id. The hub believes only the key. */
  install: z.string().regex(/^[0-9a-f]{32}$/),
  host: plainText(255),
  version: plainText(64),
};

/** With an enrolment token this enrols at once. Without, it gives a code, and is repeated with it until a person signs in. */
const enrol = request.extend({
  op: z.literal("enrol"),
  ...machine,
  enrolmentToken: z.string().max(200).optional(),
  code: plainText(20).optional(),
});

const enrolReply = z.discriminatedUnion("status", [
  z.object({ status: z.literal("waiting"), code: z.string(), link: z.string(), expiresInSecs: count }),
  z.object({ status: z.literal("enrolled") }),
]);

const ask = z.object({ id: opaqueId, reason: plainText(1000).min(1) });

const sync = request.extend({
  op: z.literal("sync"),
  ...machine,
  challenge: z.string().max(4096).optional(),
  /** This is the bundle that the daemon holds. */
  policy: z.object({ version: count, checksum: z.string().max(64) }).nullable(),
  /** This is that bundle's text, sent only after a reply with `sendBundle`. */
  bundle: z.string().optional(),
  /**
   * The checkpoint is the latest. The lines, joined by LF, are entries that it covers: from the last grant's
   * `trail.size` on, or from the first if the grant names another origin. It is null while the trail cannot be read.
   */
  trail: z.object({ checkpoint: plainText(4096), lines: z.string() }).nullable(),
  /** `used` is what is spent and held under the lease. `returned` must be on disk before it is sent. */
  lease: z.object({ id: opaqueId, used: microUsd, returned: microUsd }).nullable(),
  /** A request that did not fit needs this much unspent. */
  need: microUsd.default(0),
  /** These ask for exceptions. An id that the hub has seen is not taken again. */
  asks: z
    .array(
      z.union([ask.extend({ rule: plainText(200), secs: count.min(1) }), ask.extend({ microUsd: microUsd.min(1) })]),
    )
    .max(10)
    .default([]),
});

const syncReply = z.discriminatedUnion("status", [
  /** The token is not the latest. Only a live holder of the key can send the request again with this challenge. */
  z.object({
    status: z.literal("challenge"),
    challenge: z.string(),
    /** A hub that was restored has lost the daemon's bundle, and asks for the request again with it. */
    sendBundle: z.boolean().optional(),
  }),
  z.object({
    status: z.literal("granted"),
    grant: signedSchema,
    /** This is a bundle with a higher version than the daemon's. It is installed before the grant is checked. */
    bundle: z.string().optional(),

    /** This is the checkpoint with the hub's cosignature, if the hub now has all that it covers. */
    cosigned: z.string().optional(),
    /** This says why the entries were not taken, if they were not. */
    trailProblem: z.string().optional(),
    declined: z.array(z.object({ id: opaqueId, reason: z.string() })),
  }),
]);

/** This is held until the hub has news for the token's install, or for `WAIT_SECS`. */
const wait = request.extend({ op: z.literal("wait") });

export const HUB_CALLS = {
  enrol: { request: enrol, reply: enrolReply },
  sync: { request: sync, reply: syncReply },
  wait: { request: wait, reply: z.object({ sync: z.boolean() }) },
} as const;

export type HubOperation = keyof typeof HUB_CALLS;
export type HubRequest<Op extends HubOperation> = z.output<(typeof HUB_CALLS)[Op]["request"]>;
export type HubReply<Op extends HubOperation> = z.output<(typeof HUB_CALLS)[Op]["reply"]>;

/** `GET /install/about` gives this to anyone. None of it is to be believed until the root is checked elsewhere. */
export const aboutSchema = z.object({
  url: z.string(),
  roots: z.array(keyText).max(16),
  /** This is the published policy's name, or null if there is none yet. */
  policyName: z.string().nullable(),
  signIn: z.boolean(),
});

/** Every failure has this body. The message names the cause and the fix. */
export const failureSchema = z.object({ error: z.object({ code: z.string(), message: z.string() }) });
