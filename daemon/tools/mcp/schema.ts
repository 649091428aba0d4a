import { isObject, type JsonObject as Schema } from "../../../system/json/values.ts";

const COMBINATIONS = ["allOf", "anyOf", "oneOf"] as const;
/** OpenAI or Anthropic rejects each of these at the top of a tool's schema. */
const NOT_AT_TOP = [...COMBINATIONS, "$ref", "$schema", "$id", "not", "enum", "const", "if", "then", "else"];
const NAMED_SCHEMAS = ["properties", "patternProperties", "$defs", "definitions"];
const NESTED_SCHEMAS = [...COMBINATIONS, "items", "prefixItems", "additionalProperties", "not", "if", "then", "else"];
const TYPES: readonly unknown[] = ["string", "number", "integer", "boolean", "object", "array", "null"];
const MAX_REFERENCES = 50;

/**
 * `portableSchema` rewrites a tool's schema in the part of JSON Schema that the vendors take. The result may allow more
 * than the original does, so a call is still checked against the original.
 */
export function portableSchema(original: Schema): Schema {
  return repair({ ...flatten(original, original, { references: 0 }), type: "object" }, original) as Schema;
}

/** Merges the branches of a combination into one object, which has the properties of them all. */
function flatten(schema: Schema, root: Schema, followed: { references: number }): Schema {
  const branches = (list: unknown): Schema[] =>
    [list]
      .flat()
      .filter(isObject)
      .map((each) => flatten(each, root, followed));
  const target = schema.$ref && followed.references++ < MAX_REFERENCES ? resolve(root, schema.$ref) : undefined;
  const all = [schema, ...branches(schema.allOf), ...branches(target)];
  const choices = [branches(schema.anyOf), branches(schema.oneOf)].filter((list) => list.length > 0);

  const variants = new Map<string, Map<string, unknown>>();
  for (const { properties } of [...all, ...choices.flat()]) {
    for (const [name, property] of Object.entries(isObject(properties) ? properties : {}))
      variants.set(name, (variants.get(name) ?? new Map()).set(JSON.stringify(property), property));
  }
  const properties = [...variants].map(([name, forms]) => {
    const anyOf = [...forms.values()];
    return [name, anyOf.length === 1 ? anyOf[0] : { anyOf }];
  });
  const common = (list: Schema[]): unknown[] =>
    list.map(requiredOf).reduce((kept, names) => kept.filter((name) => names.includes(name)));
  const required = [...new Set([...all.flatMap(requiredOf), ...choices.flatMap(common)])];
  const hints = choices
    .filter((list) => list.every((each) => requiredOf(each).length > 0))
    .map((list) => `Give one of: ${list.map((each) => requiredOf(each).join(" and ")).join("; ")}.`);
  return {
    ...Object.fromEntries(Object.entries(schema).filter(([key]) => !NOT_AT_TOP.includes(key))),
    properties: Object.fromEntries(properties),
    required: required.length > 0 ? required : undefined,
    description: [schema.description, ...hints].filter(Boolean).join(" ") || undefined,
  };
}

/** Drops or completes, at every depth, what is not valid in the draft of 2020. */
function repair(schema: unknown, root: Schema): unknown {
  if (Array.isArray(schema)) return schema.map((each) => repair(each, root));
  if (!isObject(schema)) return schema;
  const repaired: Record<string, unknown> = { ...schema };
  const types = [schema.type].flat();
  if (!types.every((type) => TYPES.includes(type))) repaired.type = undefined;
  if (Array.isArray(schema.items)) repaired.items = schema.items.length > 0 ? { anyOf: schema.items } : {};
  if (types.includes("array")) repaired.items ??= {};
  if (schema.$ref && !resolve(root, schema.$ref)) repaired.$ref = undefined;
  for (const key of ["exclusiveMinimum", "exclusiveMaximum"])
    if (typeof schema[key] !== "number") repaired[key] = undefined;
  const { properties } = schema;
  const required = requiredOf(schema).filter((name) => !isObject(properties) || Object.hasOwn(properties, `${name}`));
  repaired.required = required.length > 0 ? required : undefined;

  for (const key of NESTED_SCHEMAS) repaired[key] = repair(repaired[key], root);
  for (const key of NAMED_SCHEMAS) {
    const named = schema[key];
    repaired[key] = isObject(named)
      ? Object.fromEntries(Object.entries(named).map(([name, each]) => [name, repair(each, root)]))
      : undefined;
  }
  return Object.fromEntries(Object.entries(repaired).filter(([, value]) => value !== undefined));
}

function resolve(root: Schema, reference: unknown): Schema | undefined {
  const [start, ...steps] = String(reference).split("/");
  let found: unknown = start === "#" ? root : undefined;
  for (const step of steps) found = (found as Schema | undefined)?.[step.replaceAll("~1", "/").replaceAll("~0", "~")];
  return isObject(found) ? found : undefined;
}

function requiredOf({ required }: Schema): unknown[] {
  return Array.isArray(required) ? required : [];
}
