import { expect, test } from "vitest";
import { approving, call, calling, mcpConfig, results, rule } from "../../support/agent.ts";
import { providerConfig, startRig } from "../../support/rig.ts";

const numbered = (length, more = {}) => Array.from({ length }, (_, at) => ({ name: `t${at}`, ...more }));
const start = (servers, more = "", type = undefined) =>
  startRig({ config: (url) => providerConfig(url, more, type) + servers });
const rejection = (message) => ({ status: 400, body: { error: { message } } });
const offered = (model) => model.requests.at(-1).body.tools.map((tool) => tool.name ?? tool.function.name);

test("two servers of 70 tools share the 128 places, the policy's tools first, and the user learns the rest", async () => {
  const { rig, model, session } = await start(mcpConfig("a", numbered(70)) + mcpConfig("b", numbered(70)));
  await rig.install(rig.policy(rule("tools", "mcp__b__t0", "ask", 'dry_run = "mcp__b__t69"')));
  model.answer(({ body }) => (body.tools.length > 128 ? rejection("Invalid 'tools': array too long.") : "ok"));
  expect((await session.prompt()).result.stopReason).toBe("end_turn");
  const first = offered(model);
  expect(first).toEqual(expect.arrayContaining(["read_file", "mcp__a__t50", "mcp__b__t50", "mcp__b__t69"]));
  await session.prompt();
  expect(offered(model)).toEqual(first);
  expect(session.client.said().match(/"a" works.*?left out.*?128 tools.*?t69 \(a\)/g)).toHaveLength(1);
  expect(session.client.said()).not.toContain("not available");
});

test("a server with more tools than are offered, or than fit the context, is not called unavailable", async () => {
  const { session } = await start(
    mcpConfig("a", numbered(105, { description: "d".repeat(500) })),
    "context_tokens = 8000",
  );
  expect((await session.prompt()).result.stopReason).toBe("end_turn");
  expect(session.client.said()).toMatch(/Only 100.*t104 \(a\).*do not fit the context/);
  expect(session.client.said()).not.toContain("not available");
});

test("anyOf at the top is not sent, but still checks the call; the model gets instructions and structured data", async () => {
  const properties = { id: { type: "integer" }, url: { type: "string" } };
  const inputSchema = { type: "object", properties, anyOf: [{ required: ["id"] }, { required: ["url"] }] };
  const result = (text) => ({ content: [{ type: "text", text }], structuredContent: { rows: [7] } });
  const tools = [
    { name: "find", inputSchema, result: result("One row.") },
    { name: "same", result: result('{ "rows": [7] }') },
  ];
  const { model, session } = await start(`${mcpConfig("s", tools)}env = { INSTRUCTIONS = "Find before you change." }`);
  approving(session.client, "allow_once");
  model.queue(calling(call("mcp__s__find"), call("mcp__s__find", { id: "7" }), call("mcp__s__same")));
  await session.prompt();
  const { body, raw } = model.requests[0];
  expect(body.tools.filter((tool) => tool.function.parameters.anyOf)).toEqual([]);
  expect(raw).toContain("Find before you change.");
  expect(results(model)).toEqual([expect.stringContaining("do not fit"), 'One row.\n{"rows":[7]}', '{ "rows": [7] }']);
});

test.each([
  ["its name", () => "Invalid schema for function 'mcp__s__t1': no."],
  ["its place", (at) => `tools.${at}.custom.input_schema: JSON schema is invalid.`],
  ["Gemini's place", (at) => `Unknown name "x" at 'tools[0].function_declarations[${at}].parameters'`],
])("a tool whose schema is still rejected, by %s, is left out", async (_name, message) => {
  const { model, session } = await start(mcpConfig("s", numbered(11)));
  model.answer(() => {
    const at = offered(model).indexOf("mcp__s__t1");
    return at < 0 ? "ok" : rejection(message(at));
  });
  expect((await session.prompt()).result.stopReason).toBe("end_turn");
  expect(session.client.said()).toContain("rejects their schemas: t1 (s).");
  model.queue(rejection("tools.0.custom.input_schema: no."));
  expect((await session.prompt()).error.message).toContain("rejected the request");
  expect(model.requests).toHaveLength(3);
});

test("Anthropic gets more than 128 tools, but none with an argument's name that it rejects", async () => {
  const odd = { name: "odd", properties: { "ids[]": {} } };
  const { model, session } = await start(
    mcpConfig("a", numbered(70)) + mcpConfig("b", [...numbered(70), odd]),
    "",
    "anthropic",
  );
  await session.prompt();
  expect(offered(model).filter((name) => name.startsWith("mcp__"))).toHaveLength(140);
  expect(session.client.said()).toContain("odd (b)");
});
