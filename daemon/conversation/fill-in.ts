/** The text round a cursor, as a model gets it: bounded, with LF line ends and no lone surrogates. */
export interface FillIn {
  readonly prefix: string;
  readonly suffix: string;
  readonly languageId?: string | undefined;
}

/** How many UTF-16 units of a document are kept on each side of the cursor. */
export interface WindowLimits {
  readonly before: number;
  readonly after: number;
}

/** Wider than a remote model's: nothing leaves the machine, and the text is all that `builtin` knows. */
export const BUILTIN_WINDOW: WindowLimits = { before: 24_000, after: 8_000 };
