import * as z from "zod";
import { scenarioSchema } from "../clients/cli/eval/scenario-schema.ts";
import { hubConfigSchema } from "../hub/folder/config.ts";
import { configSchema } from "../protocol/config/schema.ts";
import { policySchema } from "../protocol/policy/schema.ts";

/** Returns the text of each published schema, by its path. Draft 7 is the one that TOML editors read. */
export function jsonSchemas(): Record<string, string> {
  const publish = (title: string, schema: z.ZodType): string =>
    `${JSON.stringify({ title, ...z.toJSONSchema(schema, { io: "input", target: "draft-7" }) }, null, 2)}\n`;
  return {
    "schemas/garrison.schema.json": publish("garrison.toml", configSchema),
    "schemas/hub.schema.json": publish("hub.toml", hubConfigSchema),
    "schemas/policy.schema.json": publish("A Garrison policy", policySchema),
    "schemas/scenario.schema.json": publish("A scenario for garrison eval", scenarioSchema),
  };
}
