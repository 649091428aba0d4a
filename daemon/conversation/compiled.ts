import * as z from "zod";

/** For a schema that is used at every request. Compiling takes milliseconds, so it waits for the first use. */
export function compiledParser<Schema extends z.ZodType>(
  schema: Schema,
): (value: unknown) => z.ZodSafeParseResult<z.output<Schema>> {
  let compiled: Schema | undefined;
  return (value) => {
    compiled ??= z.compile(schema);
    return compiled.safeParse(value);
  };
}
