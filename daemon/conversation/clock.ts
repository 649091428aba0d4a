/** Milliseconds since 1970, as the wall clock has it. It can jump either way. */
export type Clock = () => number;
