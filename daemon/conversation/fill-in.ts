/** The text round a cursor, as a model gets it: bounded, with LF line ends and no lone surrogates. */
export interface FillIn {
  readonly prefix: string;
  readonly suffix: string;
  readonly languageId?: string | undefined;
}
