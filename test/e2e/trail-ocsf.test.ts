import fc from "fast-check";
import { expect, test } from "vitest";
import * as z from "zod";
import { HUB_ENTRY_SCHEMAS } from "../../protocol/hub/log.ts";
import { ENTRY_SCHEMAS, KINDS } from "../../protocol/trail/entries.ts";
import { homeWithTrail, jsonLines } from "../support/trail-reading.ts";

// This is the part of OCSF 1.4.0 that the export uses. Before adding an attribute or a value, look it up in
// schema_cache/schema-1.4.0.json of github.com/ocsf/ocsf-lib-py.
const text = z.string();
const optionalTexts = (...names) => Object.fromEntries(names.map((name) => [name, text.optional()]));
const atLeastOne = (names, shape) =>
  z.strictObject(shape).refine((value) => names.some((name) => name in value), `It needs one of ${names}.`);
const named = (shape) => atLeastOne(["name", "uid"], { ...optionalTexts("name", "uid"), ...shape });

const BASE = {
  category_uid: z.int(),
  class_uid: z.int(),
  activity_id: z.int(),
  type_uid: z.int(),
  severity_id: z.int(),
  status_id: z.int().optional(),
  time: z.int(),
  ...optionalTexts("category_name", "class_name", "activity_name", "type_name", "severity", "message", "raw_data"),
  ...optionalTexts("status", "status_code", "status_detail"),
  unmapped: z.looseObject({}).optional(),
  metadata: z.strictObject({
    version: z.literal("1.4.0"),
    product: named(optionalTexts("vendor_name", "version")),
    profiles: z.array(z.literal("security_control")).optional(),
    sequence: z.int32().optional(),
    ...optionalTexts("uid", "log_name", "event_code", "original_time", "correlation_uid"),
  }),
};

const SECURITY_CONTROL = {
  action_id: z.int().optional(),
  disposition_id: z.int().optional(),
  ...optionalTexts("action", "disposition"),
};

const CLASSES = {
  0: { name: "Base Event", category: "Uncategorized", activities: {}, attributes: {} },
  3004: {
    name: "Entity Management",
    category: "Identity & Access Management",
    activities: { 3: "Update", 4: "Delete" },
    attributes: {
      entity: named({
        type_id: z.literal(5),
        type: z.literal("Policy"),
        version: text.optional(),
        policy: named(optionalTexts("version")),
      }),
    },
  },
  6003: {
    name: "API Activity",
    category: "Application Activity",
    activities: {},
    attributes: {
      api: z.strictObject({ operation: text }),
      actor: atLeastOne(["app_name", "session"], {
        app_name: text.optional(),
        session: z.strictObject(optionalTexts("uid")).optional(),
      }),
      src_endpoint: named(optionalTexts("svc_name")),
      resources: z.array(named(optionalTexts("type"))).optional(),
    },
  },
};

const OTHER = 99;
const CAPTIONS = {
  severity: { 1: "Informational", 2: "Low", 3: "Medium" },
  status: { 1: "Success", 2: "Failure" },
  action: { 0: "Unknown", 1: "Allowed", 2: "Denied", 3: "Observed" },
  disposition: { 0: "Unknown", 1: "Allowed", 2: "Blocked", 17: "Logged" },
};

function expectValid(event) {
  const { name, category, activities, attributes } = CLASSES[event.class_uid];
  const profile = event.metadata.profiles ? SECURITY_CONTROL : {};
  expect(z.strictObject({ ...BASE, ...attributes, ...profile }).safeParse(event).error, event.raw_data).toBeUndefined();
  expect(event).toMatchObject({
    class_name: name,
    category_uid: Math.floor(event.class_uid / 1000),
    category_name: category,
    type_uid: event.class_uid * 100 + event.activity_id,
    type_name: `${name}: ${{ ...activities, [OTHER]: "Other" }[event.activity_id]}`,
  });
  const enums = Object.entries(CAPTIONS).map(([key, captions]) => [event[`${key}_id`], event[key], captions]);
  for (const [id, caption, captions] of [...enums, [event.activity_id, event.activity_name, activities]]) {
    // The caption of Other is the source's own word.
    if (id === OTHER) expect(caption, event.raw_data).toMatch(/./s);
    else if (id !== undefined) expect(captions, event.raw_data).toHaveProperty([id], caption);
  }
}

/** Returns each kind of entry with no fields, and with each value of each field that has a fixed set. */
function everyVariant() {
  return Object.entries({ ...ENTRY_SCHEMAS, ...HUB_ENTRY_SCHEMAS }).flatMap(([kind, { shape }]) => {
    const filled = Object.fromEntries(Object.keys(shape).map((field) => [field, field]));
    const variants = Object.entries(shape).flatMap(([field, schema]) => {
      const inner = schema instanceof z.ZodOptional ? schema.unwrap() : schema;
      const values = inner instanceof z.ZodEnum ? inner.options : [];
      return values.flatMap((value) => [{ [field]: value }, { ...filled, [field]: value }]);
    });
    return [{}, filled, ...variants].map((fields) => ({ ...fields, kind }));
  });
}

async function exported(entries) {
  const { trail, maker } = homeWithTrail(9);
  // The trail has its genesis already, and a second would not verify.
  const added = entries.filter(({ kind }) => kind !== "genesis");
  for (const entry of added) maker.add(entry);
  maker.sign();
  const events = jsonLines((await trail("export", "--format", "ocsf")).stdout);
  expect(events).toHaveLength(9 + added.length);
  return events;
}

test("every kind of entry, with every outcome, is a valid OCSF 1.4.0 event", async () => {
  const events = await exported(everyVariant());
  expect(new Set(events.map(({ metadata }) => metadata.event_code))).toEqual(new Set(Object.keys(KINDS)));
  for (const event of events) expectValid(event);
});

test("an entry whose fields have the wrong types is a valid event too", async () => {
  const entries = Object.entries(KINDS).flatMap(([kind, fields]) => {
    const values = Object.fromEntries(fields.map((field) => [field, fc.jsonValue({ maxDepth: 2 })]));
    return fc
      .sample(fc.record(values, { requiredKeys: [] }), { numRuns: 20, seed: 1 })
      .map((rest) => ({ ...rest, kind }));
  });
  for (const event of await exported(entries)) expectValid(event);
});
