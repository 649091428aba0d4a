import { expect, test } from "vitest";
import { openaiDialect } from "../../../daemon/models/openai.ts";

test.each([
  ["llama.cpp", {}],
  ["openai-compatible", {}],
  ["openai", { pattern: "\\S" }],
])("an unanchored pattern in a tool's schema goes to %s as %j", (type, loose) => {
  const anchored = { pattern: "^a$" };
  const tools = [{ name: "t", description: "", parameters: { properties: { pattern: { pattern: "\\S" }, anchored } } }];
  const body = openaiDialect({ type, model: "m" }).chat.body({ system: "", messages: [], tools }, 10);
  expect(body.tools[0].function.parameters).toEqual({ properties: { pattern: loose, anchored } });
});
