import * as z from "zod";
import type { DialectName } from "../../protocol/config/provider.ts";

/** Counts are running totals, never increments. `input` leaves out whatever the two cache figures hold. */
export interface Counts {
  readonly input?: number | undefined;
  readonly cacheWrite?: number | undefined;
  readonly cacheRead?: number | undefined;
  readonly output?: number | undefined;
}

/** A count that makes no sense is as good as none: it gets estimated, and the answer stands. */
export const tokenCount = z.int().nonnegative().optional().catch(undefined);

const cacheDetails = z
  .object({ cached_tokens: tokenCount, cache_write_tokens: tokenCount })
  .optional()
  .catch(undefined);

/** Each schema reads its dialect's report of usage: the field `usage`, or Gemini's `usageMetadata`. */
export const REPORTED_COUNTS: Record<DialectName, z.ZodType<Counts>> = {
  messages: z
    .object({
      input_tokens: tokenCount,
      cache_creation_input_tokens: tokenCount,
      cache_read_input_tokens: tokenCount,
      output_tokens: tokenCount,
    })
    .transform((usage) => ({
      input: usage.input_tokens,
      cacheWrite: usage.cache_creation_input_tokens,
      cacheRead: usage.cache_read_input_tokens,
      output: usage.output_tokens,
    })),
  chat: z
    .object({
      prompt_tokens: tokenCount,
      prompt_tokens_details: cacheDetails,
      prompt_cache_hit_tokens: tokenCount,
      completion_tokens: tokenCount,
      total_tokens: tokenCount,
    })
    .transform(({ prompt_tokens: prompt, prompt_tokens_details: cache, ...usage }) => ({
      // Some servers count reasoning in the total alone.
      output: Math.max(usage.completion_tokens ?? 0, (usage.total_tokens ?? 0) - (prompt ?? 0)),
      // DeepSeek has a name of its own for cache reads.
      ...splitPrompt(prompt, cache?.cached_tokens ?? usage.prompt_cache_hit_tokens, cache?.cache_write_tokens),
    })),
  responses: z
    .object({ input_tokens: tokenCount, input_tokens_details: cacheDetails, output_tokens: tokenCount })
    .transform(({ input_tokens: prompt, input_tokens_details: cache, output_tokens: output }) => ({
      ...splitPrompt(prompt, cache?.cached_tokens, cache?.cache_write_tokens),
      output,
    })),
  gemini: z
    .object({
      promptTokenCount: tokenCount,
      toolUsePromptTokenCount: tokenCount,
      cachedContentTokenCount: tokenCount,
      candidatesTokenCount: tokenCount,
      thoughtsTokenCount: tokenCount,
    })
    .transform((usage) => ({
      ...splitPrompt(
        (usage.promptTokenCount ?? 0) + (usage.toolUsePromptTokenCount ?? 0),
        usage.cachedContentTokenCount,
      ),
      output: (usage.candidatesTokenCount ?? 0) + (usage.thoughtsTokenCount ?? 0),
    })),
};

/** Takes the cache's share out of a figure for the whole prompt, which the share can never exceed. */
function splitPrompt(prompt: number | undefined, read = 0, written = 0): Counts {
  if (prompt === undefined) return {};
  const cacheRead = Math.min(read, prompt);
  const cacheWrite = Math.min(written, prompt - cacheRead);
  return { input: prompt - cacheRead - cacheWrite, cacheRead, cacheWrite };
}

/** A later figure replaces an earlier one. Servers write 0 for "not known here", except beside a cache figure. */
export function mergeCounts(earlier: Counts, next: Counts): Counts {
  const split = next.cacheWrite || next.cacheRead;
  return {
    input: split ? (next.input ?? earlier.input) : next.input || earlier.input,
    cacheWrite: next.cacheWrite || earlier.cacheWrite,
    cacheRead: next.cacheRead || earlier.cacheRead,
    output: next.output || earlier.output,
  };
}
