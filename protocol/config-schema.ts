import * as z from "zod";
import { httpUrl, text, wholeNumber } from "./files/values.ts";
import { FILL_IN_MODES, PROVIDER_TYPES, TYPE_DEFAULTS } from "./provider.ts";

export const LOG_LEVELS = ["error", "warn", "info", "debug"] as const;

const provider = z
  .strictObject({
    type: z.enum(PROVIDER_TYPES),
    base_url: httpUrl.optional(),
    model: text.optional(),
    api_key_env: text.regex(/^[A-Za-z_]\w*$/, "must be the name of an environment variable, not the key").optional(),
    api_key_file: text.optional(),
    fim: z.enum(FILL_IN_MODES).optional(),
    context_tokens: wholeNumber.min(1).optional(),
    max_output_tokens: wholeNumber.min(1).optional(),
  })
  .superRefine((table, context) => {
    const report = (key: string, message: string): void => context.addIssue({ code: "custom", path: [key], message });
    if (table.type === "builtin") {
      for (const key of Object.keys(table)) if (key !== "type") report(key, 'has no meaning for type "builtin"');
      return;
    }
    if (table.model === undefined) report("model", "is required");
    if ((table.base_url ?? TYPE_DEFAULTS[table.type].baseUrl) === undefined) report("base_url", "is required");
    if (table.api_key_env && table.api_key_file) report("api_key_file", "cannot be set together with api_key_env");
    if (table.type === "anthropic" && (table.fim ?? "chat") !== "chat") {
      report("fim", 'must be "chat" for type "anthropic", which has no fill-in API');
    }
  });

export const configSchema = z
  .strictObject({
    default_provider: text.optional(),
    providers: z.record(z.string(), provider).optional(),
    completion: z
      .strictObject({
        provider: text.optional(),
        max_in_flight: wholeNumber.min(1).max(256).optional(),
        deadline_ms: wholeNumber.min(1).max(600_000).optional(),
      })
      .optional(),
    workspace: z.strictObject({ roots: z.array(text).optional() }).optional(),
    trust: z.strictObject({ keys: z.array(text).min(1) }).optional(),
    network: z.strictObject({ ca_file: text.optional() }).optional(),
    log: z.strictObject({ level: z.enum(LOG_LEVELS).optional() }).optional(),
  })
  .superRefine((file, context) => {
    const names = Object.keys(file.providers ?? {});
    const choices = [...new Set([...names, "builtin"])];
    const message = `must name a provider: one of ${choices.map((name) => JSON.stringify(name)).join(", ")}`;
    const report = (...path: string[]): void => context.addIssue({ code: "custom", path, message });
    if (file.default_provider === undefined ? names.length > 1 : !choices.includes(file.default_provider)) {
      report("default_provider");
    }
    if (!choices.includes(file.completion?.provider ?? "builtin")) report("completion", "provider");
  });

export type ConfigFile = z.output<typeof configSchema>;
export type ProviderTable = z.output<typeof provider>;
