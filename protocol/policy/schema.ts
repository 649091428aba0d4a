import { createHash } from "node:crypto";
import * as z from "zod";
import { parseToml } from "../files/toml.ts";
import { httpUrl, text, wholeNumber } from "../files/values.ts";

const endpoint = z.strictObject({
  base_url: httpUrl,
  models: z.array(text).optional(),
  usd_per_million: z.strictObject({ input: z.number().min(0), output: z.number().min(0) }).optional(),
});

export const policySchema = z.strictObject({
  name: text.max(200),
  version: wholeNumber,
  endpoints: z.array(endpoint).default([]),
});

export type Policy = z.output<typeof policySchema>;
export type Endpoint = z.output<typeof endpoint>;

export function parsePolicy(bytes: Uint8Array, fileName: string): Policy {
  return parseToml(bytes, fileName, policySchema);
}

export function policyChecksum(bytes: Uint8Array): string {
  return createHash("sha256").update(bytes).digest("hex");
}
