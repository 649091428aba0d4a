import { runInNewContext } from "node:vm";
import type { JsonSchemaType, JsonSchemaValidator } from "@modelcontextprotocol/sdk/validation";
import { AjvJsonSchemaValidator } from "@modelcontextprotocol/sdk/validation/ajv";
import { ToolFailure, type ToolSpec } from "../../conversation/tool.ts";

const CHECK_MS = 1000;
const MAX_COMPLAINT_CHARACTERS = 1000;

/** `argumentCheck` returns a check that throws `ToolFailure`. The schema is compiled at its first use. */
export function argumentCheck({ name, parameters }: ToolSpec): (args: unknown) => void {
  let validate: JsonSchemaValidator<unknown> | undefined;
  function complaintAbout(args: unknown): string | undefined {
    validate ??= compile(parameters);
    return validate(args).errorMessage;
  }
  return (args) => {
    let complaint: string | undefined;
    try {
      // The server wrote the schema's patterns, and only a script's time limit can interrupt one that backtracks.
      complaint = runInNewContext("check()", { check: () => complaintAbout(args) }, { timeout: CHECK_MS });
    } catch {
      throw new ToolFailure(
        `The arguments could not be checked against the schema of ${name}. Try simpler ones.`,
      ).showing("The model's arguments could not be checked.");
    }
    if (complaint === undefined) return;
    const said = complaint.slice(0, MAX_COMPLAINT_CHARACTERS);
    throw new ToolFailure(
      `The arguments do not fit the schema of ${name}: ${said}. Correct them and call it again.`,
    ).showing(`The model's arguments do not fit the tool: ${said}.`);
  };
}

/** `$async` would make the validator pass everything, and then reject with nobody listening. */
function compile({ $async: _, ...schema }: ToolSpec["parameters"]): JsonSchemaValidator<unknown> {
  try {
    // Each schema gets its own validator, since a validator shares schemas by their `$id`.
    return new AjvJsonSchemaValidator().getValidator(schema as JsonSchemaType);
  } catch {
    // A schema may not compile, as with a pattern in Python's syntax. This check only saves a round trip: the server
    // makes its own.
    return (data) => ({ valid: true, data, errorMessage: undefined });
  }
}
