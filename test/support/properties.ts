import fc from "fast-check";

/** The same cases on every run, unless `PROPERTY_SEED` asks for others. */
export const SEEDED = { seed: Number(process.env.PROPERTY_SEED ?? 1), numRuns: 500 };

/** Text made of a format's own tokens, which gets further into a parser than noise does. */
export const soup = (...tokens) => fc.string({ unit: fc.constantFrom(...tokens), maxLength: 40, size: "max" });

export const anyText = fc.string({
  unit: fc.oneof(fc.constantFrom(..."\n\r\t\"'\\+ "), fc.string({ unit: "binary", maxLength: 1 })),
});

/** What `parse` gives, or nothing if it refuses with an `Expected`. Any other error is a bug. */
export function unlessRefused(Expected, parse) {
  try {
    return parse();
  } catch (error) {
    if (error instanceof Expected) return undefined;
    throw error;
  }
}
