import { readFileSync } from "node:fs";
import { Ajv2020 } from "ajv/dist/2020.js";

const schema = JSON.parse(readFileSync("node_modules/@agentclientprotocol/sdk/schema/v1/schema.json", "utf8"));
const ajv = new Ajv2020({ strict: false, validateFormats: false }).addSchema({ $defs: schema.$defs }, "acp");

function check(definition, value) {
  const validate = ajv.getSchema(`acp#/$defs/${definition}`);
  return validate(value) ? [] : [`${definition}: ${ajv.errorsText(validate.errors)} in ${JSON.stringify(value)}`];
}

// The schema's root accepts nearly anything, so each message is checked against its own method's definition.
function checkAs(suffix, method, value) {
  if (method.startsWith("_")) return [];
  const name = Object.keys(schema.$defs).find(
    (key) => schema.$defs[key]["x-method"] === method && key.endsWith(suffix),
  );
  return name ? check(name, value) : [`ACP has no ${suffix} for ${method}`];
}

/** What is wrong with a message by ACP's official schema. `answered` is the method that a response answers. */
export function acpViolations(message, answered) {
  if (message.jsonrpc !== "2.0") return [`not JSON-RPC 2.0: ${JSON.stringify(message)}`];
  if (message.method) return checkAs("id" in message ? "Request" : "Notification", message.method, message.params);
  if (message.error) return [...check("Error", message.error), ...check("RequestId", message.id)];
  return answered ? checkAs("Response", answered, message.result) : [];
}
