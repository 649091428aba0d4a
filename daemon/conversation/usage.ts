export interface Usage {
  /** Everything that the model read, cache reads and writes included, counted once. */
  readonly input: number;
  readonly output: number;
  /** True when the provider reported nothing and the figures come from the text's size. */
  readonly estimated: boolean;
}

export const NO_USAGE: Usage = { input: 0, output: 0, estimated: false };

export interface Cost {
  readonly usage: Usage;
  readonly usd: number;
}

export const NO_COST: Cost = { usage: NO_USAGE, usd: 0 };

export function totalTokens(usage: Usage): number {
  return usage.input + usage.output;
}

export function addUsage(a: Usage, b: Usage): Usage {
  return { input: a.input + b.input, output: a.output + b.output, estimated: a.estimated || b.estimated };
}

/** A deliberately high guess: code runs at three to four bytes a token. */
export function estimateTokens(bytes: number): number {
  return Math.ceil(bytes / 3);
}
